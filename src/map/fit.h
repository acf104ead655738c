/* The grid-free likelihood fit: as many point sources as the band's matrices support. */
#ifndef TYTO_MAP_FIT_H
#define TYTO_MAP_FIT_H

#include "map/task.h"

/* Shares are of the band's power, averaged over the microphones. */
struct fit_summary {
    double unexplained; /* by the sources listed */
    double misfit;      /* that is neither from any source nor white noise */
    double outside;     /* from sources beyond the region, which are not listed */
    tyto_point strongest_outside;
    double reflection, ground_y; /* NAN without a ground, given or found */
    double directivity_db;       /* the most that a source at the reference differs from its mean */
    bool extended;               /* the points stand for lines or patches, or explain too little */
    bool coherent;               /* there are more of them than independent signals */
};

/* False if memory runs out. */
bool fit_sources(struct arena *arena, const struct map_task *task, struct source_list *sources,
                 struct fit_summary *summary);

#endif
