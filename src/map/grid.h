/* A rectangle of focus points, both ends included, with y varying fastest. */
#ifndef TYTO_MAP_GRID_H
#define TYTO_MAP_GRID_H

#include "base/arena.h"
#include "tyto/map.h"

struct grid {
    tyto_region region;
    double z;
    int nx, ny; /* at least 2 each */
};

static inline int grid_size(const struct grid *grid) {
    return grid->nx * grid->ny;
}

tyto_point grid_point(const struct grid *grid, int index);
/* NULL if memory runs out. */
tyto_point *grid_points(struct arena *arena, const struct grid *grid);

/* Writes the indices of the highest positive local maxima, highest first, and counts them. */
int grid_peaks(const struct grid *grid, const double *values, int most, int *peaks);

/* With a small margin, so that a source on the edge counts. */
bool in_region(const tyto_region *region, tyto_point point);

#endif
