/* A Mamba-2 mixer with its RMS norm and skip. */
#ifndef TYTO_NN_MAMBA_H
#define TYTO_NN_MAMBA_H

#include "nn/layers.h"
#include "nn/scan_kernels.h"

struct mamba {
    int inner, state;
    struct norm norm, gated_norm;
    struct linear in, out;
    const struct parameter *scan[SCAN_PARAMETERS];
};

/* `inner` is a multiple of SCAN_HEAD, and `state` of half that. */
struct mamba declare_mamba(struct weights *weights, const char *name, int width, int inner,
                           int state);

/* [sequences][length][width] -> the same. A tape that carries needs it forward. */
struct tensor *mamba(struct tape *tape, const struct mamba *layer, struct tensor *x, int length,
                     bool reverse);

#endif
