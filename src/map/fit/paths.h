/* The part of a model's steering vectors that all bins share. */
#ifndef TYTO_MAP_FIT_PATHS_H
#define TYTO_MAP_FIT_PATHS_H

#include "map/fit/problem.h"

/* Each array is [source][microphone]. The slopes are along x, y and z, less the direct path's
 * weighted means. */
struct path_set {
    double *length, *gain;
    double *length_slope[3], *log_gain_slope[3];
};

/* The gains include the microphones' weights, and the direct ones have unit mean square. */
struct paths {
    const struct fit_problem *problem;
    int count;
    double reflection;
    struct path_set direct, echo;  /* the latter only with a ground */
    double *ground_slope;          /* of the echo's length, by the ground's height */
    double scale[FIT_MAX_SOURCES]; /* from 1 / length to the gain */
};

/* Check the arena. */
struct paths paths_create(struct arena *arena, const struct fit_problem *problem);
void paths_trace(struct paths *paths, const struct fit_model *model);

/* Writes H[M, J] and, if there is a ground, the echoes' own vectors. */
void paths_steer(const struct paths *paths, double wavelength, double complex *vectors,
                 double complex *echoes);

/* Writes H's derivatives by each axis and by each shared unknown, [M, J] each. */
void paths_differentiate(const struct paths *paths, double wavelength,
                         const double complex *vectors, const double complex *echoes,
                         double complex *derivatives);

#endif
