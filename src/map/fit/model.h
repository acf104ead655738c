/* The points of a fit, and their powers in each bin. A point may turn out to be a source, a part of
 * one, or an echo. */
#ifndef TYTO_MAP_FIT_MODEL_H
#define TYTO_MAP_FIT_MODEL_H

#include "map/fit/problem.h"

enum axis {
    AXIS_X, /* where the array's centre sees the point on the source plane or, for a direction, its
               arc from the top of the far sphere */
    AXIS_Y,
    AXIS_INVERSE_RANGE, /* the plane's distance over its own, which goes with the wave's curvature
                         */
    AXIS_TILT_X,        /* its amplitude's slope across the array, per aperture: a dipole */
    AXIS_TILT_Y,
    AXIS_BEAMING,   /* its amplitude's curvature across the array: a loudspeaker or a panel */
    AXIS_OVAL_PLUS, /* how that differs with the direction: a line */
    AXIS_OVAL_CROSS,
    POINT_AXES,
    /* All points share the ground's reflection. */
    AXIS_REFLECTION = POINT_AXES,
    AXES
};

/* Sets of axes. A point is a monopole on the plane until the data show one of the other free
 * parameters. */
enum {
    FREE_PLACE = 1 << AXIS_X | 1 << AXIS_Y,
    FREE_DEPTH = 1 << AXIS_INVERSE_RANGE,
    FREE_DIPOLE = 1 << AXIS_TILT_X | 1 << AXIS_TILT_Y,
    FREE_BEAMING = 1 << AXIS_BEAMING | 1 << AXIS_OVAL_PLUS | 1 << AXIS_OVAL_CROSS,
};

struct fit_point {
    double value[POINT_AXES];
    /* On a surface, the inverse range is relative to the surface's at the point's place. This is
     * that, less the plane's 1. It is held while the point is refined, as a surface may have steps.
     */
    double relief;
    unsigned freed; /* the axes that are fitted; the others have their plain values */
};

/* The plane's distance over the point's own. */
static inline double plane_inverse_range(const struct fit_point *point) {
    return point->value[AXIS_INVERSE_RANGE] * (1 + point->relief);
}

static inline int count_axes(unsigned axes) {
    return __builtin_popcount(axes);
}

static inline double plain_value(enum axis axis) {
    return axis == AXIS_INVERSE_RANGE;
}

/* A point keeps at least this share of its bin's power, so that the model stays invertible. */
#define LEAST_POWER 1e-12

struct fit_levels {
    double power[FIT_MAX_POINTS]; /* mean over the microphones, in units of the bin's scale */
    double noise;
    double cost;
    /* Set by model_assess: */
    double samples;   /* independent ones, of what the model leaves */
    double coherence; /* between the points: about the sum of its squares over all pairs */
};

struct fit_model {
    int count;
    struct fit_point point[FIT_MAX_POINTS];
    double reflection;
    struct fit_levels *levels; /* [FIT_MAX_BINS] */
};

/* Noise alone. Check the arena. */
struct fit_model model_create(struct arena *arena);
void model_copy(const struct fit_problem *problem, const struct fit_model *from,
                struct fit_model *to);
/* The new point has no power yet. */
void model_add(const struct fit_problem *problem, struct fit_model *model, struct fit_point point);
void model_remove(const struct fit_problem *problem, struct fit_model *model, int point);
/* Replaces two points by one at their centre of power, and gives its index. */
int model_merge(const struct fit_problem *problem, struct fit_model *model, int first, int second);

/* The point's share of each bin, averaged over the bins. */
double model_share(const struct fit_problem *problem, const struct fit_model *model, int point);

/* A monopole at this place. */
struct fit_point point_at(const struct fit_problem *problem, tyto_point position);
/* A monopole on the plane or the surface, in the direction of this point of the plane. */
struct fit_point point_towards(const struct fit_problem *problem, tyto_point seen);
/* Takes the depth of the surface where the point now lies. One with a free depth keeps its place.
 */
void follow_surface(const struct fit_problem *problem, struct fit_point *point);
/* A line of microphones cannot tell where a point lies across it, so that is taken to be in the
 * middle of the region. */
void keep_along_array(const struct fit_problem *problem, struct fit_point *point);
/* Brings a direction back that has passed the horizon of a flat array, or the bottom. */
void keep_in_view(const struct fit_problem *problem, struct fit_point *point);
tyto_point point_position(const struct fit_problem *problem, const struct fit_point *point);
tyto_point point_on_plane(const struct fit_problem *problem, const struct fit_point *point);
/* The slopes of its position along x, y and the inverse range. */
void point_slopes(const struct fit_problem *problem, const struct fit_point *point,
                  tyto_point slope[3]);
/* The axes that the array can tell. */
unsigned visible_axes(const struct fit_problem *problem);
bool point_in_region(const struct fit_problem *problem, const struct fit_point *point);

/* Whether a given ground lies between it and the array. */
bool is_buried(const struct fit_problem *problem, tyto_point position);

/* How fast its amplitude falls off the array's centre, in the direction in which that is fastest.
 */
double point_beaming(const struct fit_point *point);
/* Whether its level changes much across the array. */
bool point_is_directional(const struct fit_point *point);

/* The sines of a point's direction, as the microphones see it on average. */
tyto_point bearing(const struct fit_problem *problem, const struct fit_point *point);
/* The wavelength at which the directions of two points are one beam width apart. */
double resolving_wavelength(const struct fit_problem *problem, const struct fit_point *a,
                            const struct fit_point *b);

/* How many beam widths they are apart at the problem's highest bin. */
double beams_apart(const struct fit_problem *problem, const struct fit_point *a,
                   const struct fit_point *b);

#endif
