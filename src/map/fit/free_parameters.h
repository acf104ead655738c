/* Gives a point a depth or a directivity of its own where the data show one, and says how well its
 * values are known. */
#ifndef TYTO_MAP_FIT_FREE_PARAMETERS_H
#define TYTO_MAP_FIT_FREE_PARAMETERS_H

#include "map/fit/refine.h"

/* Of one point, or with -1 of all. True if any has gained a free parameter; the model then needs
 * refining.
 */
bool free_parameters(struct refiner *refiner, struct fit_model *model, int point);

struct point_variance {
    double of[POINT_AXES];   /* infinite where the data do not bound it, and 0 for a plain axis */
    double inverse_range;    /* that the wave's curvature shows, even where the point is kept on the
                                plane */
    double of_inverse_range; /* the variance of that, without the prior */
};

/* From noise, the room, the microphones' errors, and a speed of sound that nobody stated. Check the
 * arena. */
void measure_variances(struct arena *arena, struct refiner *refiner, const struct fit_model *model,
                       struct point_variance *variances);

/* Makes plain again what lies within its error of that. True if there was any such free parameter.
 */
bool fix_parameters(const struct fit_problem *problem, const struct point_variance *variances,
                    struct fit_model *model);

#endif
