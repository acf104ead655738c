#include "dsp/warp_kernels.h"

#include "base/simd.h"

#include <math.h>

/* `place` counts in phases of a sample. */
static INLINED vfloat products(const struct sinc_table *table, const float *signal, size_t place) {
    const float *at = signal + place / WARP_PHASES - (WARP_REACH - 1),
                *tap = table->tap[place % WARP_PHASES];
    vfloat sum = vload(at) * vload(tap);
    UNROLLED for (int i = LANES; i < WARP_TAPS; i += LANES) {
        sum += vload(at + i) * vload(tap + i);
    }
    return sum;
}

static void glide(const struct sinc_table *table, const float *signal, const struct glide *g,
                  float *out) {
    enum { FRACTION_BITS = 24 };
    const double unit = (double)WARP_PHASES * (1 << FRACTION_BITS);
    int64_t place = (int64_t)((g->position + 0.5 / WARP_PHASES) * unit),
            step = (int64_t)(g->step * unit);
    float gain = g->gain, gain_step = g->gain_step;
    for (int i = 0, count = g->count; i < count; i++, place += step) {
        out[i] += (gain + gain_step * (float)i) *
                  vsum(products(table, signal, (size_t)place >> FRACTION_BITS));
    }
}

static float sum_rows(const struct sinc_table *table, const float *rows, size_t stride, int count,
                      const double *position, const double *gain) {
    vfloat sum = {0};
    for (int i = 0; i < count; i++) {
        sum +=
            (float)gain[i] * products(table, rows + i * stride, llrint(position[i] * WARP_PHASES));
    }
    return vsum(sum);
}

const struct warp_kernels THIS_TABLE(warp_kernels) = {.glide = glide, .sum_rows = sum_rows};
