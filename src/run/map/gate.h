/* The matrices of a stretch in which every sample counts equally.
 *
 * The blocks lie on one lattice for the whole recording, so close that their squared windows add up
 * to a constant. Each counts for the stretch that holds its middle, so stretches that adjoin share
 * out the energy exactly, and no sound is cut. */
#ifndef TYTO_RUN_MAP_GATE_H
#define TYTO_RUN_MAP_GATE_H

#include "run/map/case.h"

struct gate {
    int64_t first, end;  /* of the stretch */
    int64_t open, close; /* the sound fades in and out within these; a stretch that reaches one gets
                            all up to it */
    const int *column;   /* of each wired channel in what is read; NULL for the first ones */
    int stride;
    const double *gain; /* of each, or NULL */
    /* Writes samples[count][stride], and may move `end` and `close` if they lie a block further on.
     */
    tyto_status (*read)(void *source, struct gate *gate, int64_t first, int count, float *samples);
    void *source;
};

/* The mean over the stretch, in the bins of the case's plan. */
tyto_status measure_gate(const struct map_input *input, struct arena *arena, struct gate *gate,
                         const struct loaded_case *loaded, struct csm *csm);

#endif
