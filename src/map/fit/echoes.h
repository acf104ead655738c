/* Tells echoes from sources, by how late and how far away a copy of a sound is. */
#ifndef TYTO_MAP_FIT_ECHOES_H
#define TYTO_MAP_FIT_ECHOES_H

#include "map/fit/points.h"

/* Marks them, with their sources and delays. All points must still be sources of their own. */
void find_echoes(const struct fitted_points *p);

#endif
