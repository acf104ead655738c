/* The places at which beams look for further points. Check the arena after making one. */
#ifndef TYTO_MAP_FIT_AREAS_H
#define TYTO_MAP_FIT_AREAS_H

#include "array/focus.h"
#include "map/fit/model.h"
#include "map/grid.h"

struct scan_area {
    struct grid grid;
    int count;          /* of the grid's points that are scanned */
    int *place;         /* [count]: in the grid */
    tyto_point *points; /* [count] */
    struct focus focus, echo;
    double *gain; /* [grid] */
};

/* The area with its steering, which the next two calls leave out. */
struct scan_area focused(struct arena *arena, const struct fit_problem *problem,
                         struct scan_area area);

/* The region, in steps that suit a beam of this width on the plane. */
struct scan_area area_of_region(struct arena *arena, const struct fit_problem *problem,
                                double beam_width, double inverse_range);
/* All other directions in front of the array. */
struct scan_area area_beyond_region(struct arena *arena, const struct fit_problem *problem,
                                    double beam_width);
/* A ray has this step of the inverse range, from far away to half the plane's distance. */
#define RAY_STEP 0.15

/* TILE depths at which the centre sees a point of the plane. The first is the plane's. */
struct scan_area area_of_ray(struct arena *arena, const struct fit_problem *problem,
                             tyto_point seen);
/* Its grid is one row. */
struct scan_area area_of_points(struct arena *arena, const struct fit_problem *problem,
                                const tyto_point *points, int count);

/* The point of the plane, or of the far sphere, in the direction with these sines. */
tyto_point point_of_sines(const struct fit_problem *problem, double x, double y);

/* The position of a place that is scanned. */
tyto_point area_point(const struct scan_area *area, int place);

/* Writes a tile of steering vectors, with the ground's echo. `vectors` holds two tiles. */
void area_steer(const struct scan_area *area, int tile, double wavelength, double reflection,
                float *vectors);

#endif
