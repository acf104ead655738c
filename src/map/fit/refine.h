/* Damped Fisher scoring of a model's points, powers and noise levels. */
#ifndef TYTO_MAP_FIT_REFINE_H
#define TYTO_MAP_FIT_REFINE_H

#include "map/fit/likelihood.h"

/* What is assumed where the data cannot part close points: that they lie near the others, and that
 * none has next to no power. */
struct crowd_prior {
    double weight; /* 0 for none */
    double centre[2], spread;
    double power;              /* the usual one, as a share of a bin */
    bool held[FIT_MAX_POINTS]; /* near that power */
};

struct refiner {
    struct likelihood *likelihood;
    struct crowd_prior crowd;
    double usual_reflection, reflection_spread;
    struct unknowns unknowns;
    double weight[FIT_MAX_BINS]; /* of each bin's cost */
    struct fit_model trial;
    struct bin_system *at_model, *at_trial, *reduced; /* [bins] each */
    struct bin_system moves;                          /* without the powers */
};

/* For at most this many bins. */
bool refiner_create(struct arena *arena, struct likelihood *likelihood, int bins,
                    struct refiner *refiner);

/* Frees these axes of each point, and the ground's reflection if there is one. */
void refiner_free(struct refiner *refiner, int count, const unsigned *axes);

/* Moves what was freed. Stops when a step gains less than `tolerance` of log-likelihood, or less
 * than `share` of all that the steps before it gained. Bins count by the samples that the model
 * came with, and it is left assessed. */
void refine(struct refiner *refiner, struct fit_model *model, double tolerance, double share);

/* The same with the free parameters of all points freed. */
void refine_all(struct refiner *refiner, struct fit_model *model, double tolerance);

/* Leaves the Fisher matrix and the descent of the moves, priors included, in `moves`. The model
 * must be assessed. False if the powers are not determined. */
bool refiner_measure(struct refiner *refiner, const struct fit_model *model);

/* Of a move that is expected to be plain: 1 over the variance of its prior. */
double prior_precision(const struct refiner *refiner, enum axis axis);

#endif
