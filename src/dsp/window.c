#include "dsp/window.h"

#include "base/common.h"

#include <math.h>

/* Each window is a[0] - a[1] cos(phase) + a[2] cos(2 phase). */
static const double TERMS[][3] = {
    [TYTO_WINDOW_HANN] = {0.5, 0.5, 0},
    [TYTO_WINDOW_HAMMING] = {0.54, 0.46, 0},
    [TYTO_WINDOW_BLACKMAN] = {0.42, 0.5, 0.08},
    [TYTO_WINDOW_RECTANGULAR] = {1, 0, 0},
};

double window_value(tyto_window window, int index, int size) {
    const double *a = TERMS[window];
    double phase = 2 * PI * index / (size - 1);
    return a[0] - a[1] * cos(phase) + a[2] * cos(2 * phase);
}

struct lag_loss window_lag_loss(tyto_window window) {
    const double *a = TERMS[window];
    double energy = square(a[0]) + (square(a[1]) + square(a[2])) / 2;
    double slope_energy = 2 * PI * PI * (square(a[1]) + 4 * square(a[2]));
    return (struct lag_loss){square(a[0] - a[1] + a[2]) / energy, slope_energy / (2 * energy)};
}

/* A window that ends in a step has a linear loss, and side lobes that fall slowly. */
double window_leakage(struct lag_loss loss, double apart) {
    double off = apart - 0.5, step = 0.3 * loss.linear / (off * off);
    return apart < 2.5 ? 0 : step + 0.3 / (off * off * square(off * off - 1));
}
