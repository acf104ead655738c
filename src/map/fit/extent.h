/* Tells lines and panels, which the fit covers with points, from sources that are points. */
#ifndef TYTO_MAP_FIT_EXTENT_H
#define TYTO_MAP_FIT_EXTENT_H

#include "map/fit/points.h"

/* Makes one extended source of the points of each. */
void find_extended_sources(const struct fitted_points *p);

#endif
