/* The part of a model's steering vectors that all bins share. */
#ifndef TYTO_MAP_FIT_PATHS_H
#define TYTO_MAP_FIT_PATHS_H

#include "map/fit/model.h"

/* From one point to each microphone. An entry of its vector is gain exp(jk length), and that of a
 * derivative (gain_slope + jk length_slope) exp(jk length). */
struct path {
    double *length; /* less the direct path's to the array's centre */
    double *gain;
    double *gain_slope[POINT_AXES], *length_slope[POINT_AXES];
    double reference_length, reference_gain;
    double sphere_radius; /* if it is rigid, the entries are those of its surface instead */
};

/* The direct gains have unit mean square. */
struct paths {
    const struct fit_problem *problem;
    int count;
    double reflection;
    struct fit_point traced[FIT_MAX_POINTS];
    struct path direct[FIT_MAX_POINTS], echo[FIT_MAX_POINTS]; /* the latter only with a ground */
};

/* Check the arena. */
void paths_create(struct arena *arena, const struct fit_problem *problem, struct paths *paths);
void paths_trace(struct paths *paths, const struct fit_model *model);

void paths_steer(const struct paths *paths, int point, double wavelength, double reflection,
                 double complex *vector);

/* Writes a vector for each of the axes, with the bin's weights. */
void paths_differentiate(const struct paths *paths, const struct fit_bin *bin, int point,
                         const enum axis *axes, int count, double complex *vectors);

/* The entry that a microphone at the reference would have. */
double complex path_at_reference(const struct path *path, double wavelength);

/* Within a block, sound reaches the microphones at different times, which smears a point over
 * further eigenvectors. This is the share of its power that goes there. */
double smear_share(const struct paths *paths, int point);

#endif
