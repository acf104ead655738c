/* Compares the fragments of two chunks where those overlap. */
#ifndef TYTO_SCENE_OBJECTS_CHUNK_OVERLAP_H
#define TYTO_SCENE_OBJECTS_CHUNK_OVERLAP_H

#include "scene/objects/fragments.h"

/* The end of the last chunk's fragments, in one channel at SCENE_RATE. */
struct chunk_overlap {
    int overlap, first_frame, count;
    double power[MAX_SLOTS]; /* of the whole chunk */
    float *tails;            /* [MAX_SLOTS][overlap FRAME_SAMPLES] */
};

/* Check the arena. */
struct chunk_overlap chunk_overlap_create(struct arena *arena, int overlap);

/* Then keeps this chunk's ends. `channel` is the first that the model got. */
struct likeness compare_overlap(struct tape *tape, struct chunk_overlap *chunk_overlap,
                                const struct stft *stft, const struct inference *inference,
                                const float *channel, int first_frame);

#endif
