/* Damped Fisher scoring of all positions, powers and noise levels of a model. */
#ifndef TYTO_MAP_FIT_REFINE_H
#define TYTO_MAP_FIT_REFINE_H

#include "map/fit/likelihood.h"

struct refiner {
    struct likelihood *likelihood;
    struct fit_model trial;
    struct bin_system *at_model, *at_trial, *reduced; /* [bins] each */
    struct bin_system positions;
};

bool refiner_create(struct arena *arena, struct likelihood *likelihood, struct refiner *refiner);

/* Stops when a step lowers the cost by less than `tolerance`, or by less than `share` of all that
 * the steps before it gained. Leaves the model assessed. */
void refine(struct refiner *refiner, struct fit_model *model, double tolerance, double share);

#endif
