/* One bin's cost, its derivatives and its residual. R is low rank plus a diagonal, so only
 * matrices as small as the number of points are inverted. P stands for R^-1. */
#ifndef TYTO_MAP_FIT_LIKELIHOOD_H
#define TYTO_MAP_FIT_LIKELIHOOD_H

#include "map/fit/paths.h"

enum { MAX_UNKNOWNS = FIT_MAX_POINTS * AXES };

/* What may change beside the powers, point by point. Each point has its own entry for the ground's
 * reflection, but those are one move, the last. */
struct unknowns {
    int count, moves;
    int point[MAX_UNKNOWNS], move[MAX_UNKNOWNS];
    enum axis axis[MAX_UNKNOWNS];
};

/* The scoring equations of one bin, in the powers and then the unknowns. */
struct bin_system {
    double *fisher;    /* upper triangle, row-major */
    double *descent;   /* minus the gradient */
    double noise_step; /* noise is all but orthogonal to the rest, and goes on its own */
};

struct workspace;

struct likelihood {
    const struct fit_problem *problem;
    struct paths paths;
    struct workspace *workspaces; /* one per worker */
};

bool likelihood_create(struct arena *arena, const struct fit_problem *problem,
                       struct likelihood *likelihood);

/* Sets every bin's cost, samples and coherence. */
void model_assess(struct likelihood *likelihood, struct fit_model *model);

/* The rest need the model's paths to be traced. */

/* Writes the weighted steering vectors[M, points], which are not whitened. */
void likelihood_steer(const struct likelihood *likelihood, const struct fit_bin *bin,
                      double complex *vectors);

/* Sets levels->cost, which is infinite if the model is singular, and fills the system. */
void likelihood_score(const struct likelihood *likelihood, const struct unknowns *unknowns, int bin,
                      int worker, struct fit_levels *levels, struct bin_system *system);

/* Splits each unknown's descent into the parts[unknowns][M] that the microphones give. */
void likelihood_split_descent(const struct likelihood *likelihood, const struct unknowns *unknowns,
                              int bin, int worker, const struct fit_levels *levels, double *parts);

/* Writes P and P C P, both times the noise, for steering vectors that are not whitened. They last
 * until the worker's next call. */
void likelihood_residual(const struct likelihood *likelihood, int bin, int worker,
                         const struct fit_levels *levels, const double complex **inverse,
                         const double complex **sandwich);

/* Writes expected[j] = h_j^H P h_j, and excess[i, j] = h_i^H (P C P - P) h_j, which is zero for
 * independent points with the right powers. */
void likelihood_excess(const struct likelihood *likelihood, int bin, int worker,
                       const struct fit_levels *levels, double *expected, double complex *excess);

#endif
