/* Follows the objects of a stream of any length, chunk by chunk.
 *
 * Chunks overlap by a quarter. Each gives its results up to the middle of the overlap, where they
 * fade into the next one's. */
#ifndef TYTO_SCENE_OBJECTS_LINKER_H
#define TYTO_SCENE_OBJECTS_LINKER_H

#include "scene/objects/object_table.h"
#include "scene/objects/stems.h"
#include "tyto/context.h"

/* Calls come in the order of time. Any may be NULL, and a failure ends the stream. */
struct linker_sink {
    void *user;
    /* samples[count][channels]. Object 0 is the residual, which has no gaps. */
    tyto_status (*audio)(void *user, int number, int64_t first, const float *samples, int count);
    /* The class is the object's likeliest so far. */
    tyto_status (*event)(void *user, const struct event *event);
    /* The object will not return. */
    tyto_status (*ended)(void *user, int number);
    /* Provisional directions, as soon as the frame has arrived. */
    tyto_status (*hint)(void *user, int frame, const tyto_point *directions, int count);
};

/* Which channels the model gets, and how. */
struct pickup {
    struct front_end front_end;
    int heard[MAX_RECEIVER_CHANNELS];  /* [front_end.channels] */
    float gain[MAX_RECEIVER_CHANNELS]; /* likewise */
    enum {
        PICKUP_WHOLE,
        PICKUP_FLATTENED, /* a solid array has lost its depth, so only known objects are followed */
        PICKUP_DEAF
    } state;
};

/* samples[channels][stride], of which `count` are filled. */
struct chunk_view {
    const float *samples;
    int stride, count;
    double start_s;
    bool tentative; /* it is only for a hint, before the first chunk */
};

struct linker_settings {
    struct pickup pickup;
    /* Is shown each chunk first, and may change the pickup. */
    tyto_status (*tune)(void *tuner, const struct chunk_view *chunk, struct pickup *pickup);
    void *tuner;
    double rate;
    int channels;
    const int *column; /* of each channel in the blocks that are pushed */
    int stride;        /* of those blocks */
    struct linker_sink sink;
};

struct linker;

/* NULL on failure. The lists must outlive it. */
struct linker *linker_create(struct arena *arena, const struct linker_settings *settings);

/* TYTO_NO_MEMORY comes without a message. */
tyto_status linker_push(struct linker *linker, const float *samples, int count);
tyto_status linker_finish(struct linker *linker);

const struct object_table *linker_table(const struct linker *linker);
int linker_microphones(const struct linker *linker);
const struct front_end *linker_front_end(const struct linker *linker);

#endif
