/* The formats of first-order ambisonics, and whether a recording fits the one that is named. */
#ifndef TYTO_INPUT_B_FORMAT_H
#define TYTO_INPUT_B_FORMAT_H

#include "array/channels.h"
#include "array/health/coincident.h"
#include "io/measurement.h"

enum ambisonic_format { NOT_AMBISONIC, FORMAT_ACN, FORMAT_FUMA, FORMAT_CAPSULES };

/* A file that declares FuMa wins over the name of another B-format. */
enum ambisonic_format ambisonic_format_of(const tyto_array_options *options,
                                          enum channel_order order);

struct b_format {
    int place[4];     /* of W, Y, Z and X among the wired channels */
    double weight[4]; /* that turns each wired channel into SN3D */
};

struct b_format b_format_of(const tyto_array_options *options, enum channel_order order,
                            const struct wiring *wiring);

struct format_verdict {
    enum {
        FORMAT_FITS,      /* It fits, or the sound does not tell. */
        FORMAT_IS_N3D,    /* It is ACN, and fits once it is scaled. */
        FORMAT_DEPARTS,   /* The levels are off, but a real microphone's may be. */
        FORMAT_IMPOSSIBLE /* They are exactly another format's, or no microphone's. */
    } kind;
    double excess_db; /* By this, X, Y and Z are too strong for W. It is 0 if they fit. */
    char why[MESSAGE_SIZE];
};

struct format_verdict judge_format(enum ambisonic_format format,
                                   const struct ambisonic_tally *tally);

#endif
