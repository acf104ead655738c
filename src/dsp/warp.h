/* Copies a signal onto a time axis that stretches and shrinks. */
#ifndef TYTO_DSP_WARP_H
#define TYTO_DSP_WARP_H

#include "dsp/warp_kernels.h"

void sinc_table_init(struct sinc_table *table);

struct signal {
    float *sample;
    int count;
};

/* A place in one signal, the place in the other that it is taken from, and the gain. */
struct warp_knot {
    double to, from, gain;
};

/* Adds to the samples from the first knot up to the second. What lies outside either signal is
 * left out. */
void warp_between(const struct sinc_table *table, struct warp_knot first, struct warp_knot second,
                  struct signal from, struct signal to);

#endif
