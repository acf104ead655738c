/* Reads signals between their samples, through a table of windowed sinc functions. */
#ifndef TYTO_DSP_WARP_KERNELS_H
#define TYTO_DSP_WARP_KERNELS_H

#include "base/common.h"
#include "base/isa.h"

enum { WARP_TAPS = 16, WARP_REACH = WARP_TAPS / 2, WARP_PHASES = 256 };

/* Flat within 0.1 dB up to 0.75 of the Nyquist frequency. */
struct sinc_table {
    float tap[WARP_PHASES][WARP_TAPS];
};

/* A stretch over which the place that is read, and the gain, change evenly. */
struct glide {
    double position, step;
    float gain, gain_step;
    int count;
};

/* Every place that is read needs WARP_REACH + 1 samples on each side. */
struct warp_kernels {
    /* Adds to out[count]. */
    void (*glide)(const struct sinc_table *table, const float *signal, const struct glide *glide,
                  float *out);
    /* The sum of one place in each row, times its gain. */
    float (*sum_rows)(const struct sinc_table *table, const float *rows, size_t stride, int count,
                      const double *position, const double *gain);
};

extern const struct warp_kernels warp_kernels_baseline, warp_kernels_avx2, warp_kernels_avx512;

static inline const struct warp_kernels *warp_kernels(void) {
    return ISA_TABLE(warp_kernels, isa_best());
}

#endif
