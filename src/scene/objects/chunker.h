/* Cuts a stream of any length into the chunks that a model takes.
 *
 * Chunks overlap by a quarter. Each gives its results up to the middle of the overlap. */
#ifndef TYTO_SCENE_OBJECTS_CHUNKER_H
#define TYTO_SCENE_OBJECTS_CHUNKER_H

#include "base/context.h"
#include "scene/objects/profile.h"

/* Set the members down to `user`, and call chunker_start. Frames count from the stream's start. */
struct chunker {
    double rate;
    int channels;
    const int *column; /* of each channel in the blocks that are pushed */
    int stride;        /* of those blocks */
    int chunk_frames;
    bool is_live; /* otherwise a full chunk waits to learn whether it is the last */
    tyto_status (*on_chunk)(void *user, struct chunk_span span);
    tyto_status (*on_hint)(void *user, int end_frame); /* or NULL */
    void *user;

    int overlap;
    float *buffer; /* [channels][capacity], from frame `base` on */
    int capacity, base;
    int64_t received;
    int next_chunk, next_hint, done; /* frames */
};

/* Check the arena. */
void chunker_start(struct chunker *chunker, struct arena *arena);
void chunker_rewind(struct chunker *chunker);
tyto_status chunker_push(struct chunker *chunker, const float *samples, int count);
tyto_status chunker_finish(struct chunker *chunker);

static inline int64_t frame_start(const struct chunker *chunker, int frame) {
    return llround(frame * chunker->rate / FRAME_RATE);
}

static inline int samples_between(const struct chunker *chunker, int from, int to) {
    return (int)(frame_start(chunker, to) - frame_start(chunker, from));
}

/* The same, less those past the stream's end. */
static inline int filled_between(const struct chunker *chunker, int from, int to) {
    return (int)fmin(samples_between(chunker, from, to),
                     (double)(chunker->received - frame_start(chunker, from)));
}

static inline float *buffered(const struct chunker *chunker, int channel, int frame) {
    return chunker->buffer + (size_t)channel * chunker->capacity +
           samples_between(chunker, chunker->base, frame);
}

#endif
