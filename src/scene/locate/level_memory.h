/* What the features know of a band's earlier levels. A causal model keeps it between blocks. */
#ifndef TYTO_SCENE_LOCATE_LEVEL_MEMORY_H
#define TYTO_SCENE_LOCATE_LEVEL_MEMORY_H

#include <math.h>

/* This many blocks are about as long as a chunk. */
enum { USUAL_BLOCKS = 24 };

/* All zero knows nothing. */
struct level_memory {
    float recent, mean, held; /* of the power: a short mean, a long one and a falling peak */
    float usual;              /* the mean of its logarithm, */
    int blocks;               /* over this many */
};

static inline void begin_levels(struct level_memory *memory, float power) {
    if (memory->blocks == 0) {
        *memory = (struct level_memory){.recent = power, .mean = power, .held = power};
    }
}

static inline float follow_usual(struct level_memory *memory, float log_power) {
    memory->blocks += memory->blocks < USUAL_BLOCKS;
    memory->usual += (log_power - memory->usual) / (float)memory->blocks;
    return memory->usual;
}

/* For a signal whose power is scaled by `factor` from now on. */
static inline void rescale_levels(struct level_memory *memory, int count, float factor) {
    for (struct level_memory *m = memory; m < memory + count; m++) {
        m->recent *= factor;
        m->mean *= factor;
        m->held *= factor;
        m->usual = fmaxf(m->usual + logf(factor), logf(1e-6F));
    }
}

#endif
