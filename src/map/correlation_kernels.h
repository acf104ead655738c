/* The hot loop of beams that are looked up in cross-correlations. */
#ifndef TYTO_MAP_CORRELATION_KERNELS_H
#define TYTO_MAP_CORRELATION_KERNELS_H

#include "base/beam_kernels.h"

#include <stddef.h>

/* A lookup may read this many entries beyond the longest lag, either way. */
enum { LAG_MARGIN = TILE + 2 };

/* The correlations of each microphone from `first` to `end` with each before it, in that order, as
 * coefficients of quadratic B-splines. */
struct correlations {
    int first, end;
    const float *zero_lag; /* This points into the first pair's row. */
    ptrdiff_t stride;
    float lags_per_metre;
};

struct correlation_kernels {
    /* Adds, for each point of two real tiles, the sum over those pairs of both gains times the
     * correlation at the difference of their lengths. It is fastest if the points lie close. */
    void (*look_up)(const struct correlations *table, const float *length, const float *gain,
                    float *sums);
};

extern const struct correlation_kernels correlation_kernels_baseline, correlation_kernels_avx2,
    correlation_kernels_avx512;

static inline const struct correlation_kernels *correlation_kernels(void) {
    return ISA_TABLE(correlation_kernels, isa_best());
}

#endif
