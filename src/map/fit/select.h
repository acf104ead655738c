/* Chooses the points: grows the model greedily, a little past what the evidence supports, then
 * prunes it back. */
#ifndef TYTO_MAP_FIT_SELECT_H
#define TYTO_MAP_FIT_SELECT_H

#include "map/fit/free_parameters.h"
#include "map/fit/search.h"

struct selection {
    struct arena *arena;
    struct fit_problem problem;
    struct likelihood likelihood;
    struct refiner refiner;
    struct search search;
    struct fit_model model, trial, spare;
    struct point_variance variance[FIT_MAX_POINTS]; /* of the model's points */
};

/* Has no bins if the CSM is silent. NULL if memory runs out. */
struct selection *selection_create(struct arena *arena, const struct map_task *task);

/* Goes on from the model that there is. Check the arena. */
void select_points(struct selection *s);

#endif
