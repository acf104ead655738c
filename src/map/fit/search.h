/* Where one more point would raise the likelihood most, on coarse grids. */
#ifndef TYTO_MAP_FIT_SEARCH_H
#define TYTO_MAP_FIT_SEARCH_H

#include "map/fit/areas.h"
#include "map/fit/evidence.h"

enum { MAX_CANDIDATES = 12, MAX_AREAS = 6, PREVIEW_BINS = 6, SCALES = 4 };

/* One area in steps that double from scale to scale, so that each bin is scanned only as finely as
 * its beam asks. Each is made when it is first needed. */
struct area_pyramid {
    double inverse_range; /* NAN stands for the directions beyond the region. */
    struct scan_area scale[SCALES];
};

struct search {
    struct arena *arena;
    struct likelihood *likelihood;
    /* The region on the plane, then at other depths, and last all other directions. */
    int areas;
    struct area_pyramid area[MAX_AREAS];
    double beam_width; /* This is the one that the finest scale resolves. */
    float *matrices;   /* [bins][inverse, sandwich] */
    /* With few points and no diffuse field, an inverse is a diagonal less that many outer products,
     * and is stored as those instead. -1 where it is not. */
    int factors[FIT_MAX_BINS];
    struct smear smear; /* of the model that is searched */
    float *vectors;     /* two tiles per thread */
};

bool search_create(struct arena *arena, struct likelihood *likelihood, struct search *search);

enum search_kind {
    SEARCH_PREVIEW, /* This looks at a few bins. */
    SEARCH_COARSE,  /* This leaves out the bins whose beams are dearly narrow. */
    SEARCH_WHOLE
};

/* Whether a coarse search leaves out any bins, and keeps enough. */
bool has_coarse_search(const struct search *search);

/* Writes up to MAX_CANDIDATES points, best first, and counts them. The model must be assessed.
 * Check the arena. */
int search_candidates(struct search *search, const struct fit_model *model, enum search_kind kind,
                      struct fit_point *candidates);

#endif
