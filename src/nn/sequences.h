/* Runs a part of a network along one axis of a tensor, on a few sequences at a time, so that its
 * intermediate values stay in the cache. */
#ifndef TYTO_NN_SEQUENCES_H
#define TYTO_NN_SEQUENCES_H

#include "nn/tape.h"

/* [sequences][length][width] -> the same */
typedef struct tensor *(*sequence_function)(struct tape *tape, const void *layer, struct tensor *x,
                                            int length);

/* The rows of a tensor are [any][length][inner]. */
struct axis {
    int length, inner;
};

/* With `recompute`, nothing is kept for the backward pass, which runs the function again. It must
 * then use no dropout. */
struct tensor *along_axis(struct tape *tape, struct tensor *x, struct axis axis,
                          sequence_function function, const void *layer, bool recompute);

#endif
