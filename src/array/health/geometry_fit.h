/* Whether any source explains the delays between neighbouring channels. */
#ifndef TYTO_ARRAY_HEALTH_GEOMETRY_FIT_H
#define TYTO_ARRAY_HEALTH_GEOMETRY_FIT_H

#include "array/health/survey.h"

/* The pairs' correlations at the best source's delays, as a share of their peaks. It is NAN unless
 * those are clear. Channels whose `factor` is 0 are left out. */
double fit_geometry(const struct survey *survey, const double *factor);

#endif
