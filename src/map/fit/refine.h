/* Damped Fisher scoring of all positions, powers and noise levels of a model. */
#ifndef TYTO_MAP_FIT_REFINE_H
#define TYTO_MAP_FIT_REFINE_H

#include "map/fit/likelihood.h"

/* What is assumed where the data say little: that sources lie near each other, and that none has
 * next to no power. */
struct fit_prior {
    double weight; /* against the cost of one snapshot; 0 for none */
    tyto_point centre;
    double spread;
    double power;               /* the usual one, in a band of one bin */
    bool held[FIT_MAX_SOURCES]; /* near that power */
};

struct refiner {
    struct fit_prior prior;
    struct likelihood *likelihood;
    struct fit_model trial;
    struct bin_system *at_model, *at_trial, *reduced; /* [bins] each */
    struct bin_system positions;
};

bool refiner_create(struct arena *arena, struct likelihood *likelihood, struct refiner *refiner);

double prior_spread(const struct refiner *refiner, int axis);
/* In units of that spread. */
double off_centre(const struct refiner *refiner, tyto_point position, int axis);
/* The negative logarithm of the prior, without its weight. */
double prior_cost(const struct refiner *refiner, const struct fit_model *model);

/* Stops when a step lowers the cost by less than `tolerance`, or by less than `share` of all that
 * the steps before it gained. Leaves the model assessed. */
void refine(struct refiner *refiner, struct fit_model *model, double tolerance, double share);

/* The cost with the prior's. */
double refiner_cost(const struct refiner *refiner, const struct fit_model *model);

/* The variances[axes][sources] of the positions for one snapshot. The model must be the one that
 * was last refined. False if they are unbounded. */
bool position_variances(struct refiner *refiner, const struct fit_model *model, double *variances);

#endif
