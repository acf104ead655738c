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

#endif
