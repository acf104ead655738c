/* Histograms of the specific and inverse level errors, a column per frequency. */
#ifndef TYTO_OUTPUT_PLOT_SCORE_PICTURE_H
#define TYTO_OUTPUT_PLOT_SCORE_PICTURE_H

#include "base/text.h"
#include "map/metrics.h"

/* Of more than six frequencies, an even choice is shown. */
void draw_score_picture(const struct score_tally *tallies, int count, struct text *png);

#endif
