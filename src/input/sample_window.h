/* The latest frames of a recording, so that a stream can be read a little ahead and a little back.
 */
#ifndef TYTO_INPUT_SAMPLE_WINDOW_H
#define TYTO_INPUT_SAMPLE_WINDOW_H

#include "array/channels.h"
#include "dsp/sonogram.h"
#include "input/live.h"
#include "io/measurement.h"

/* Set the members down to `end`, and release it at the end. */
struct sample_window {
    tyto_context *context;
    const struct measurement *measurement;
    const struct wiring *wiring; /* of the channels whose samples must be sound */
    struct live_watch *watch;
    struct sonographer *sonographer; /* gets each frame of one channel once; or NULL */
    int drawn_channel;
    int64_t memory;     /* frames before the latest read that stay at hand */
    int64_t start, end; /* of what is analysed; the end comes nearer if the input ends sooner */

    float *samples;
    int64_t base, held, capacity, drawn;
};

void release_sample_window(void *window);

/* Learns whether the input lasts until `end`, and keeps what it reads from `first` on. */
tyto_status window_reach(struct sample_window *window, int64_t first, int64_t end);

/* Writes samples[count][channels], which are silent outside what is analysed. */
tyto_status window_read(struct sample_window *window, int64_t first, int count, float *samples);

#endif
