/* Whether one point's sound is a copy of another's, and how much later it arrives. */
#ifndef TYTO_MAP_FIT_COHERENCE_H
#define TYTO_MAP_FIT_COHERENCE_H

#include "map/fit/spectrum.h"

/* Shares of the second point's power, with what the blocks lose at a delay made good. */
struct coherence {
    double peak;    /* that one copy of the first explains, */
    double delay;   /* this many seconds later; NAN if the bins are too few to tell */
    double total;   /* that copies at all delays explain */
    double late;    /* that clearly later ones do, less the clearly earlier ones */
    double overlap; /* that lies where the first has a like part of its own spectrum */
};

/* One copy explains it, and is known to arrive at the same time. */
bool is_prompt_copy(struct coherence pair);

/* The share of a copy's coherence that is left in blocks. */
double coherence_kept(const struct csm *csm, double delay);

/* Gives all pairs, as [first][second]. NULL if memory runs out. */
struct coherence *measure_coherence(struct arena *arena, const struct map_task *task,
                                    const struct bin_powers *spectrum, int points);

#endif
