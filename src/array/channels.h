/* Which channel of an input belongs to which microphone. */
#ifndef TYTO_ARRAY_CHANNELS_H
#define TYTO_ARRAY_CHANNELS_H

#include "array/geometry.h"
#include "base/context.h"

struct wiring {
    int count;
    int microphone[MAX_CHANNELS]; /* its number in the geometry */
    int channel[MAX_CHANNELS];    /* its number in the input */
};

/* Applies the preset's own channels and the options. `input` names the file in errors. */
tyto_status wire_channels(tyto_context *context, const char *input, int input_channels,
                          const struct geometry *geometry, const tyto_array_options *options,
                          struct wiring *wiring);

/* The microphones of the wired channels, in `position`. */
struct geometry wired_geometry(const struct geometry *geometry, const struct wiring *wiring,
                               tyto_point *position);

/* Refuses samples[count][stride] of wired channels that are not finite, or absurdly large. With a
 * NULL wiring, all count. */
tyto_status check_wired_samples(tyto_context *context, const char *input, double rate,
                                int64_t first, int count, int stride, const struct wiring *wiring,
                                const float *samples);

#endif
