/* Campbell diagrams: levels over the rate of turn and the frequency, in which orders are rays. */
#ifndef TYTO_OUTPUT_PLOT_CAMPBELL_PICTURE_H
#define TYTO_OUTPUT_PLOT_CAMPBELL_PICTURE_H

#include "base/text.h"
#include "map/orders/separate.h"

/* Draws one for the microphones and for each of the loudest sources, on one colour scale. */
void draw_campbell_picture(const struct run_up *run_up, const char *title, const char *unit,
                           struct text *png);

#endif
