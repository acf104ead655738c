/* Follows the objects of a recording of any length, chunk by chunk.
 *
 * A stream is heard once, and each chunk's objects are decided as it ends. A file is heard twice:
 * the first pass infers and gathers, and the second gives out what the whole has shown. */
#ifndef TYTO_SCENE_OBJECTS_LINKER_H
#define TYTO_SCENE_OBJECTS_LINKER_H

#include "scene/objects/emitter.h"
#include "scene/objects/pickup.h"

#include <stdio.h>

struct linker_settings {
    struct pickup pickup;
    /* Is shown each chunk first, and may change the pickup. */
    tyto_status (*tune)(void *tuner, const struct chunk_view *chunk, struct pickup *pickup);
    void *tuner;
    double rate;
    int channels;
    const int *column; /* of each channel in the blocks that are pushed */
    int stride;        /* of those blocks */
    const struct priors *priors;
    FILE *spool; /* an empty one for two passes, or NULL for one */
    struct linker_sink sink;
};

struct linker;

/* NULL on failure. What the settings point to must outlive it. */
struct linker *linker_create(struct arena *arena, const struct linker_settings *settings);

/* TYTO_NO_MEMORY comes without a message, and so does a failure of the spool. With a spool, the
 * same samples are pushed and finished twice. */
tyto_status linker_push(struct linker *linker, const float *samples, int count);
tyto_status linker_finish(struct linker *linker);
bool linker_spool_failed(const struct linker *linker);

const struct object_table *linker_table(const struct linker *linker);
int linker_microphones(const struct linker *linker);
const struct front_end *linker_front_end(const struct linker *linker);

#endif
