/* Levels over frequency. */
#ifndef TYTO_OUTPUT_PLOT_CURVES_H
#define TYTO_OUTPUT_PLOT_CURVES_H

#include "base/text.h"

enum { MAX_CURVES = 14 };

struct curve {
    const char *name; /* NULL draws it pale, and leaves it out of the legend */
    int points;
    const double *hertz, *level; /* a level that is not finite leaves a gap */
};

void draw_spectrum_curves(const struct curve *curves, int count, const char *label,
                          struct text *png);
/* This has a linear axis, and needs at least two frequencies. */
void draw_narrow_band_curves(const struct curve *curves, int count, const char *label,
                             struct text *png);

#endif
