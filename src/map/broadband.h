/* Beams that are summed over frequencies. */
#ifndef TYTO_MAP_BROADBAND_H
#define TYTO_MAP_BROADBAND_H

#include "array/focus.h"
#include "map/task.h"

struct spectral_term {
    const double complex *matrix; /* It is Hermitian and row-major. */
    double wavelength, weight;    /* The weighted entries must fit single precision. */
};

struct broadband {
    const struct map_task *task; /* This gives the threads, and may cancel. */
    const struct focus *focus;
    const struct spectral_term *term;
    int terms;
    bool keep_diagonal;
    bool clips; /* Each term's negative values are left out. */
};

/* The terms of the task's band, in a `unit` of power that it chooses. NULL if memory runs out. */
struct spectral_term *band_terms(struct arena *arena, const struct map_task *task, double *unit);

/* Whether cross-correlations serve, and cost less than a quadratic form for each term. They are
 * within 1 % of the sum's peak. */
bool looking_up_pays(const struct focus *focus, int terms);

/* Writes the sum of weight h^H C h for each vector h of all tiles. False if memory runs out. */
bool sum_broadband(const struct broadband *work, float *sums);

#endif
