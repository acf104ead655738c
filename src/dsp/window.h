#ifndef TYTO_DSP_WINDOW_H
#define TYTO_DSP_WINDOW_H

#include "tyto/map.h"

/* Sample `index` of the symmetric window, as NumPy defines it. */
double window_value(tyto_window window, int index, int size);

/* The coherence that a window takes from two copies of a broadband signal, one of which is late
 * by a small share t of the block: linear |t| + quadratic t^2. */
struct lag_loss {
    double linear, quadratic;
};

struct lag_loss window_lag_loss(tyto_window window);

/* The most power that a tone leaks into a bin `apart` bins from the tone's own, as a share of that
 * one's. It is 0 within the main lobe. */
double window_leakage(struct lag_loss loss, double apart);

#endif
