/* Maps brought from any grid onto a rectangle over its region. */
#ifndef TYTO_MAP_RASTER_H
#define TYTO_MAP_RASTER_H

#include "map/grid.h"

/* Its steps are at most this long. */
struct grid raster_over(const struct grid *grid, double step);

/* Writes values[raster points] over zeros. Of a surface, a point gets the highest value in its
 * direction. Check the arena. */
void resample_map(struct arena *arena, const struct grid *grid, const float *map,
                  const struct grid *raster, float *values);

/* As grid_peaks, for any grid. Check the arena. */
int map_peaks(struct arena *arena, const struct grid *grid, const double *map, int most,
              int *peaks);

#endif
