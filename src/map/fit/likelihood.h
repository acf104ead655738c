/* One bin's cost, its derivatives and its residual. R is low rank plus a diagonal, so only
 * matrices as small as the source count are inverted. */
#ifndef TYTO_MAP_FIT_LIKELIHOOD_H
#define TYTO_MAP_FIT_LIKELIHOOD_H

#include "map/fit/problem.h"

/* The part of the steering vectors that all bins share. Each array is [source][microphone]. */
struct paths {
    int count;
    double *length, *gain;                       /* the gain has unit mean square */
    double *length_slope[2], *log_gain_slope[2]; /* along x and y, less their weighted means */
};

/* The scoring equations of one bin. Unknowns are all powers, then all x, then all y. */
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

/* Traces the model's paths, for the calls below. */
void likelihood_place(struct likelihood *likelihood, const struct fit_model *model);

/* Sets levels->cost, which is infinite if the model is singular, and fills the system. */
void likelihood_score(const struct likelihood *likelihood, int bin, int worker,
                      struct fit_levels *levels, struct bin_system *system);

/* Writes R^-1 and R^-1 C R^-1, both times the noise. They last until the worker's next call. */
void likelihood_residual(const struct likelihood *likelihood, int bin, int worker,
                         const struct fit_levels *levels, const double complex **inverse,
                         const double complex **sandwich);

/* Sets every bin's cost, misfit and within_rank. */
void model_assess(struct likelihood *likelihood, struct fit_model *model);

/* Within a block, sound reaches the microphones at different times, which smears a source over
 * further eigenvectors. Gives how much more of `model`'s smear `other` can absorb than `model`
 * itself, as band power. */
double smear_absorbed(struct likelihood *likelihood, const struct fit_model *model,
                      const struct fit_model *other);

#endif
