/* One bin's cost, its derivatives and its residual. R is low rank plus a diagonal, so only
 * matrices as small as the source count are inverted. */
#ifndef TYTO_MAP_FIT_LIKELIHOOD_H
#define TYTO_MAP_FIT_LIKELIHOOD_H

#include "map/fit/paths.h"

/* The scoring equations of one bin. */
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

/* The next five need the model's paths to be traced. */

/* Sets levels->cost, which is infinite if the model is singular, and fills the system. */
void likelihood_score(const struct likelihood *likelihood, int bin, int worker,
                      struct fit_levels *levels, struct bin_system *system);

/* Writes R^-1 and R^-1 C R^-1, both times the noise. They last until the worker's next call. */
void likelihood_residual(const struct likelihood *likelihood, int bin, int worker,
                         const struct fit_levels *levels, const double complex **inverse,
                         const double complex **sandwich);

/* For each source, 1 over the snapshots that would leave the misfit of its own steering vector. */
void likelihood_scatter(const struct likelihood *likelihood, int bin, int worker,
                        const struct fit_levels *levels, double *scatter);

/* What is coherent with one source at each microphone, over the source's steering vector. */
void likelihood_signature(const struct likelihood *likelihood, int bin, int worker,
                          const struct fit_levels *levels, int source, double complex *ratio);

/* Those of the sources' part of R, largest first. */
bool model_eigenvalues(const struct likelihood *likelihood, int bin, int worker,
                       const struct fit_levels *levels, double *values);

/* Sets every bin's cost, misfit and within_rank. */
void model_assess(struct likelihood *likelihood, struct fit_model *model);

/* Within a block, sound reaches the microphones at different times, which smears a source over
 * further eigenvectors. This is the share of its power that goes there, */
double smear_share(const struct paths *paths, int source);

/* and this the band power of all of them. */
double smear_power(struct likelihood *likelihood, const struct fit_model *model);

/* Gives how much more of `model`'s smear `other` can absorb than `model`
 * itself, as band power. */
double smear_absorbed(struct likelihood *likelihood, const struct fit_model *model,
                      const struct fit_model *other);

#endif
