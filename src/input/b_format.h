/* The conventions of first-order ambisonics. */
#ifndef TYTO_INPUT_B_FORMAT_H
#define TYTO_INPUT_B_FORMAT_H

#include "array/channels.h"
#include "array/health/ambisonics.h"
#include "io/measurement.h"

struct b_format {
    bool fuma;
    int place[4];     /* of W, Y, Z and X among the wired channels */
    double weight[4]; /* that turns each wired channel into SN3D */
};

/* A file that declares FuMa wins over the array's name. */
struct b_format b_format_of(const tyto_array_options *options, enum channel_order order,
                            const struct wiring *wiring);

/* False, with the likely format in words, if the sound breaks the relation of W to X, Y and Z. */
bool fits_b_format(const struct b_format *format, const struct ambisonic_tally *tally,
                   char why[MESSAGE_SIZE]);
/* That fits too, once X, Y and Z are scaled. */
bool is_n3d(const struct b_format *format, const struct ambisonic_tally *tally);

#endif
