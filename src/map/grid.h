/* A list of focus points. It may have the shape of a rectangle, both ends included, with y varying
 * fastest. Otherwise its points are those of a surface. */
#ifndef TYTO_MAP_GRID_H
#define TYTO_MAP_GRID_H

#include "base/arena.h"
#include "map/coordinates.h"
#include "map/surface/surface.h"

#include <math.h>

struct grid {
    tyto_region region;
    double z;   /* for directions, the top of a far sphere round the centre */
    int nx, ny; /* A rectangle has at least 2 each, and a mere list is one column. */
    enum coordinate_system coordinates;
    tyto_point centre;             /* of the array; a plane needs it only for grid_place */
    const struct surface *surface; /* The region and z are then those of its images. */
};

struct grid grid_of_surface(const struct surface *surface);

static inline int grid_size(const struct grid *grid) {
    return grid->nx * grid->ny;
}

/* Writes the sizes of a map's dimensions, and counts them. */
int grid_shape(const struct grid *grid, int shape[2]);

/* Its x and y in the coordinate system. */
tyto_point grid_node(const struct grid *grid, int index);
/* Its position. The corners of a disc have the centre's. */
tyto_point grid_point(const struct grid *grid, int index);
/* The position with a node's x and y, which may lie beyond the region and the horizon. */
tyto_point node_position(const struct grid *grid, tyto_point node);
/* Whether it is no place at all, as the corners of a disc are. */
bool is_beyond_horizon(const struct grid *grid, tyto_point node);
/* NULL if memory runs out. */
tyto_point *grid_points(struct arena *arena, const struct grid *grid);

/* The x and y in the coordinate system at which the centre sees a position. */
tyto_point grid_place(const struct grid *grid, tyto_point position);

/* Turns the width of a beam from metres at the grid's z into its x and y. */
double grid_beam_width(const struct grid *grid, double metres);

static inline bool is_line(const tyto_source *source) {
    return !isnan(source->ends[0].x);
}

tyto_point source_place(const struct grid *grid, const tyto_source *source);

/* The widest spacing of its points in its x and y. */
double grid_step(const struct grid *grid);
/* The index of the point nearest to a source. */
int grid_nearest(const struct grid *grid, const tyto_source *source);

/* The same for a place on a rectangle. */
int nearest_node(const struct grid *grid, double x, double y);

/* Points that include all those within a region: `columns` runs of `rows` indices, ny apart. */
struct grid_window {
    int first, columns, rows;
};

struct grid_window grid_window(const struct grid *grid, const tyto_region *region);

/* The index of a rectangle's point in an order in which those that follow each other lie close
 * together: up one strip of columns, and down the next. */
int index_along_strips(const struct grid *grid, int order);

/* Between a unit vector and its angle off the z axis, in radians, laid out towards x and y. */
tyto_point direction_off_axis(double x, double y);
tyto_point angles_off_axis(tyto_point direction);

/* Writes the indices of the highest positive local maxima, highest first, and counts them. The
 * grid must be a rectangle. */
int grid_peaks(const struct grid *grid, const double *values, int most, int *peaks);

static inline double longer_side(const tyto_region *region) {
    return fmax(region->x_max - region->x_min, region->y_max - region->y_min);
}

/* With a small margin, so that a source on the edge counts. */
bool in_region(const tyto_region *region, tyto_point point);

#endif
