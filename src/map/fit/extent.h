/* Tells lines and panels, which the fit covers with points, from sources that are points. */
#ifndef TYTO_MAP_FIT_EXTENT_H
#define TYTO_MAP_FIT_EXTENT_H

#include "map/fit/roles.h"

/* At the longer of the wavelengths at which the two points are heard best. */
double beams_between(const struct fit_problem *problem, const struct fit_model *model,
                     const struct role *roles, int first, int second);

/* Makes one extended source of the points of each. */
void find_extended_sources(const struct fit_problem *problem, const struct fit_model *model,
                           const struct coherence *pairs, bool reverberant, struct role *roles);

#endif
