/* Catmull-Rom interpolation of a table of values, so that coarse maps give round lobes. */
#ifndef TYTO_DSP_BICUBIC_H
#define TYTO_DSP_BICUBIC_H

#include "base/arena.h"

/* One dimension of the table, and the evenly spaced places at which it is read. */
struct sampled_axis {
    int nodes, stride;
    int places;
    double first, last; /* These count nodes from 0. */
};

/* The places run from the first node to the last. */
static inline struct sampled_axis whole_axis(int nodes, int stride, int places) {
    return (struct sampled_axis){
        .nodes = nodes, .stride = stride, .places = places, .last = nodes - 1};
}

/* Adds the values to sums[outer places][inner places]. Marks the arena if memory runs out. */
void add_bicubic(struct arena *arena, const float *table, struct sampled_axis outer,
                 struct sampled_axis inner, float *sums);

#endif
