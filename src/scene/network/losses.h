/* What the losses of both kinds of network share. */
#ifndef TYTO_SCENE_NETWORK_LOSSES_H
#define TYTO_SCENE_NETWORK_LOSSES_H

#include "array/geometry.h"
#include "nn/tape.h"

/* A power's natural logarithm times this is its level in decibels. */
#define DECIBELS_PER_NEPER 4.342944819032518

/* A row of the tensor's gradient, or NULL when only inferring. */
float *gradient_row(struct tape *tape, struct tensor *tensor, size_t row);

/* Each returns `weight` times its loss, and adds to the gradient unless that is NULL. */

/* `smoothing` is the share of the wanted distribution that is spread over all classes. */
double cross_entropy(int classes, const float *logits, int wanted, double smoothing, double weight,
                     float *gradient);
double binary_cross_entropy(double logit, double wanted, double weight, float *gradient);

void softmax(int count, const float *logits, float *probabilities);

static inline tyto_point point_at(const float *values) {
    return (tyto_point){values[0], values[1], values[2]};
}

static inline void put_point(tyto_point point, float *values) {
    values[0] = (float)point.x;
    values[1] = (float)point.y;
    values[2] = (float)point.z;
}

#endif
