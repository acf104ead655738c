#include "dsp/warp.h"

#include <math.h>

/* The interpolator's Kaiser window has this shape, which puts its side lobes near -60 dB. */
#define KAISER_BETA 5.5

static double bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; k < 30; k++) {
        term *= square(x / (2 * k));
        sum += term;
    }
    return sum;
}

void sinc_table_init(struct sinc_table *table) {
    for (int phase = 0; phase < WARP_PHASES; phase++) {
        for (int tap = 0; tap < WARP_TAPS; tap++) {
            double time = tap - (WARP_REACH - 1) - (double)phase / WARP_PHASES;
            double window = bessel_i0(KAISER_BETA * sqrt(1 - square(time / WARP_REACH))) /
                            bessel_i0(KAISER_BETA);
            table->tap[phase][tap] =
                (float)(window * (time == 0 ? 1 : sin(PI * time) / (PI * time)));
        }
    }
}

void warp_between(const struct sinc_table *table, struct warp_knot first, struct warp_knot second,
                  struct signal from, struct signal to) {
    double length = second.to - first.to, step = (second.from - first.from) / length;
    if (!(length > 0 && step > 0)) {
        return;
    }
    double low = first.to > 0 ? first.to : 0, high = second.to < to.count ? second.to : to.count;
    if (first.from < WARP_REACH || second.from > from.count - WARP_REACH - 2) {
        low = fmax(low, first.to + (WARP_REACH - first.from) / step);
        high = fmin(high, first.to + (from.count - WARP_REACH - 2 - first.from) / step);
    }
    if (!(low < high)) {
        return;
    }
    int start = (int)low + ((int)low < low), end = (int)high + ((int)high < high);
    double gain_step = (second.gain - first.gain) / length;
    warp_kernels()->glide(
        table, from.sample,
        &(struct glide){.position = first.from + (start - first.to) * step,
                        .step = step,
                        .gain = (float)(first.gain + (start - first.to) * gain_step),
                        .gain_step = (float)gain_step,
                        .count = end - start},
        to.sample + start);
}
