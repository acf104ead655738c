/* Parts of recordings at the scenes' sample rate. */
#ifndef TYTO_INPUT_EXCERPT_H
#define TYTO_INPUT_EXCERPT_H

#include "array/channels.h"
#include "io/measurement.h"
#include "scene/scene.h"

/* Refuses stored matrices. */
tyto_status open_recording(tyto_context *context, struct arena *arena, const tyto_input *input,
                           struct measurement *measurement);

/* Reads as recording.read does, scales to full scale, and checks the wired channels or, with NULL,
 * all. */
tyto_status read_samples(tyto_context *context, const struct measurement *measurement,
                         const struct wiring *wiring, int64_t first, int count, float *samples,
                         int *got);

/* `first` and `samples` count at SCENE_RATE. */
struct excerpt {
    int64_t first;
    int samples, channels;
    const int *channel; /* NULL for the first ones */
    float *value;       /* [channels][samples]: zeros past the recording's end */
};

tyto_status read_excerpt(tyto_context *context, const struct measurement *measurement,
                         const struct excerpt *excerpt);

#endif
