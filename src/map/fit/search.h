/* Where one more source would raise the likelihood most, on a coarse grid. */
#ifndef TYTO_MAP_FIT_SEARCH_H
#define TYTO_MAP_FIT_SEARCH_H

#include "array/focus.h"
#include "map/fit/likelihood.h"
#include "map/grid.h"

enum { MAX_CANDIDATES = 3, MAX_SCANNED_BINS = 6 };

struct scan_area {
    struct grid grid;
    tyto_point *points;
    struct focus focus, echo;
    double *gain;
};

struct search {
    struct arena *arena;
    struct likelihood *likelihood;
    double ground_y;
    struct scan_area region;
    struct scan_area beyond; /* the rest of the plane; built when first needed */
    int bins, bin[MAX_SCANNED_BINS];
    float *matrices; /* [bins][inverse, sandwich] */
    float *vectors;  /* two tiles per thread */
};

bool search_create(struct arena *arena, struct likelihood *likelihood, double ground_y,
                   struct search *search);

/* Writes up to MAX_CANDIDATES points, best first, and counts them. The model must be assessed.
 * Check the arena. */
int search_candidates(struct search *search, const struct fit_model *model, tyto_point *candidates);

#endif
