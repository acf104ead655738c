/* Compares the fragments of two chunks where those overlap. */
#ifndef TYTO_SCENE_OBJECTS_SEAM_H
#define TYTO_SCENE_OBJECTS_SEAM_H

#include "scene/objects/clusters.h"

/* The end of the last chunk's fragments, in one channel at SCENE_RATE. */
struct seam {
    int overlap, first_frame, count;
    double power[MAX_SLOTS]; /* of the whole chunk */
    float *tails;            /* [MAX_SLOTS][overlap FRAME_SAMPLES] */
};

/* Check the arena. */
struct seam seam_create(struct arena *arena, int overlap);

/* Then keeps this chunk's ends. `channel` is the first that the model got. */
struct likeness cross_seam(struct tape *tape, struct seam *seam, const struct stft *stft,
                           const struct inference *inference, const float *channel,
                           int first_frame);

#endif
