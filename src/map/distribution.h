/* A band's rows as a distribution of power over a grid. A compact source is a point. Each point of
 * an extended one stands for the stretch up to its neighbours, so a line keeps its own profile. */
#ifndef TYTO_MAP_DISTRIBUTION_H
#define TYTO_MAP_DISTRIBUTION_H

#include "map/grid.h"

/* Adds the rows to map[grid points], which then sums to their power. */
void deposit_rows(const struct grid *grid, const tyto_band *band, float *map);

/* Adds them as a picture: each point gets the power round it, with a Gaussian weight that is 1 at
 * the point and has this standard deviation, in the grid's x and y. */
void blur_rows(const struct grid *grid, const tyto_band *band, double blur, float *map);

#endif
