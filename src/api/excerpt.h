/* Parts of recordings at the scenes' sample rate. */
#ifndef TYTO_API_EXCERPT_H
#define TYTO_API_EXCERPT_H

#include "io/measurement.h"
#include "scene/scene.h"

/* Opens any kind of recording, and checks its rate. `rate_hz` is for a file that states none. */
tyto_status open_recording(tyto_context *context, struct arena *arena, const char *path,
                           double rate_hz, struct measurement *measurement);

/* Refuses samples[count][channels] that are not finite, or absurdly large. */
tyto_status check_samples(tyto_context *context, const char *name, double rate, int64_t first,
                          int count, int channels, const float *samples);

/* Reads as recording.read does, scales to full scale, and checks. */
tyto_status read_samples(tyto_context *context, const struct measurement *measurement,
                         int64_t first, int count, float *samples, int *got);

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
