/* Chooses the number of sources: grows the model greedily, a little past what the evidence
 * supports, then prunes it back. */
#ifndef TYTO_MAP_FIT_SELECT_H
#define TYTO_MAP_FIT_SELECT_H

#include "map/fit/refine.h"
#include "map/fit/search.h"

struct selection {
    struct fit_problem problem;
    struct likelihood likelihood;
    struct refiner refiner;
    struct search search;
    struct fit_model best[FIT_MAX_SOURCES + 1]; /* of each size so far */
    struct fit_model trial;
};

/* With a `ground`, the fit starts from its reflection and height, and refines both. */
bool selection_create(struct arena *arena, const struct fit_problem *problem,
                      const struct fit_model *ground, struct selection *s);

/* Check the arena. */
struct fit_model *select_model(struct arena *arena, struct selection *s);

#endif
