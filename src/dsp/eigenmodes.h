/* The largest eigenpairs of a Hermitian matrix, by Lanczos iteration. */
#ifndef TYTO_DSP_EIGENMODES_H
#define TYTO_DSP_EIGENMODES_H

#include "dsp/rank.h"

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>

enum { MAX_MODES = 10, LANCZOS_STEPS = 24 };

/* Modes that stand out from the rest are exact to rounding or nearly so. Those within a cluster
 * of noise are some orthogonal mixture of its upper members. */
struct eigenmodes {
    int size, count;
    double value[MAX_MODES]; /* falling */
    double complex *vector;  /* [count][size], of unit length */
    struct signal_rank signal;
};

static inline size_t eigenmodes_scratch_size(int size) {
    return (size_t)(LANCZOS_STEPS + 1 + MAX_MODES) * size;
}

/* The matrix is row-major, and its trace positive. The vectors lie in `scratch`. */
bool find_eigenmodes(int size, const double complex *matrix, double complex *scratch,
                     struct eigenmodes *modes);

#endif
