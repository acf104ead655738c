/* The core of a Mamba-2 mixer (Dao and Gu, 2024) on one sequence: depthwise convolution, SiLU,
 * selective scan and gate.
 *
 *     x, B, C = silu(convolution of their columns)    step = softplus(its column + step_bias)
 *     state = exp(-step exp(log_rate)) state + step B x    out = (C state + skip x) silu(gate) */
#ifndef TYTO_NN_SCAN_KERNELS_H
#define TYTO_NN_SCAN_KERNELS_H

#include "base/common.h"
#include "base/isa.h"

/* The state is a multiple of half a head. */
enum { SCAN_HEAD = 16, SCAN_TAPS = 4, MAX_SCAN_STATE = 128 };

/* An input row is [gate: inner][x: inner][B: state][C: state][step: heads], then any padding. */
struct scan_shape {
    int length, inner, state, stride;
    bool reverse;
    float *carried; /* or NULL: the state and the last inputs, which a forward scan goes on from */
};

static inline size_t scan_carried_size(const struct scan_shape *s) {
    return (size_t)s->state * s->inner + (SCAN_TAPS - 1) * (size_t)(s->inner + 2 * s->state);
}

/* taps is [SCAN_TAPS][inner + 2 state], oldest first; the last three are [heads]. */
enum { SCAN_CONVOLUTION, SCAN_BIAS, SCAN_STEP_BIAS, SCAN_LOG_RATE, SCAN_SKIP, SCAN_PARAMETERS };

static inline size_t scan_scratch_size(const struct scan_shape *s) {
    size_t mixed = s->inner + 2 * s->state, state = (size_t)s->state * s->inner;
    return (s->length + 2) * (3 * mixed + state + 2 * (size_t)s->inner);
}

struct scan_kernels {
    void (*forward)(const struct scan_shape *shape, const float *const *parameter, const float *in,
                    float *scratch, float *out);
    /* Overwrites the rows of d_in, padding aside, and adds to d_parameter. */
    void (*backward)(const struct scan_shape *shape, const float *const *parameter, const float *in,
                     float *scratch, const float *d_out, float *d_in, float *const *d_parameter);
};

extern const struct scan_kernels scan_kernels_baseline, scan_kernels_avx2, scan_kernels_avx512;

static inline const struct scan_kernels *scan_kernels(void) {
    return ISA_TABLE(scan_kernels, isa_best());
}

#endif
