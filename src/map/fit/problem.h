/* The data and the model of one band's fit.
 *
 * Bin f has the model R = H diag(power) H^H + noise I, where H holds monopoles at positions that
 * all bins share. The cost is the negative log-likelihood per snapshot, log det R + tr(R^-1 C).
 *
 * BLAS reads a row-major Hermitian matrix as its conjugate. The fit therefore conjugates its
 * steering vectors, and every matrix that it forms is the true one when read by rows. */
#ifndef TYTO_MAP_FIT_PROBLEM_H
#define TYTO_MAP_FIT_PROBLEM_H

#include "map/task.h"

enum { FIT_MAX_SOURCES = 48 };

/* Keeps R invertible for noise-free data, relative to the bin's mean power. */
#define DIAGONAL_LOAD 1e-5
#define LEAST_POWER 1e-12

struct fit_bin {
    double wavelength, weight;
    double scale;           /* the mean weighted power that `matrix` was divided by */
    double complex *matrix; /* C, with the load on its diagonal */
    int rank;               /* eigenvalues that stand out from the noise */
    double noise;           /* the mean of the others */
    double *excess;         /* [rank]: each of those eigenvalues, less the noise */
    double noise_spread;    /* how far the largest of those lies above it */
};

struct fit_levels {
    double power[FIT_MAX_SOURCES]; /* mean over the microphones, in units of the bin's scale */
    double noise;
    double cost;
    double misfit;    /* squared norm of the whitened C - R; set by model_assess */
    bool within_rank; /* C's eigenvalues have room for the sources; set by model_assess */
};

struct fit_model {
    int count;
    tyto_point position[FIT_MAX_SOURCES];
    double reflection, ground_y;
    struct fit_levels *levels; /* [bins] */
};

struct fit_problem {
    const struct map_task *task;
    int microphones;
    int capacity; /* the most sources that a model may have */
    int bins;     /* silent ones are left out */
    struct fit_bin *bin;
    /* A noisy microphone's signal and steering entries are both scaled down, which evens the noise.
     */
    double *weight;
    int axes;   /* 2, or 3 if z is free */
    int shared; /* unknowns: none; the ground's reflection; or that and its height */
    int workers;
    int rank;          /* the highest of any bin */
    double power;      /* of the band, over the weighted microphones */
    double frequency;  /* the band's mean, weighted by power */
    double beam_width; /* at its highest bin */
};

/* Unknowns come in blocks with one for each source: the powers, each axis, and each shared unknown
 * as if the source had its own. */
static inline int problem_blocks(const struct fit_problem *problem) {
    return 1 + problem->axes + problem->shared;
}

bool problem_create(struct arena *arena, const struct map_task *task, struct fit_problem *problem);

/* Noise alone, at each bin's whole power. Check the arena. */
struct fit_model model_create(struct arena *arena, const struct fit_problem *problem);
void model_copy(const struct fit_problem *problem, const struct fit_model *from,
                struct fit_model *to);
/* The new source has no power yet. */
void model_add(const struct fit_problem *problem, struct fit_model *model, tyto_point position);
void model_remove(const struct fit_problem *problem, struct fit_model *model, int source);
/* Replaces two sources by one at their centre of power. */
void model_merge(const struct fit_problem *problem, struct fit_model *model, int kept, int removed);

double model_cost(const struct fit_problem *problem, const struct fit_model *model);
/* Summed over the band and averaged over the microphones, in the input's unit. */
double model_source_power(const struct fit_problem *problem, const struct fit_model *model,
                          int source);

/* The share of the band that is neither the model's nor white noise. */
double misfit_share(const struct fit_problem *problem, const struct fit_model *model);

#endif
