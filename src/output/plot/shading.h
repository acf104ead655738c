/* A surface as the array's centre sees it, lit from there. */
#ifndef TYTO_OUTPUT_PLOT_SHADING_H
#define TYTO_OUTPUT_PLOT_SHADING_H

#include "map/surface/surface.h"
#include "output/plot/canvas.h"

/* Gives the brightness of each of the frame's pixels, row by row. It is at most 1, and 0 beside the
 * surface. NULL if the arena fails. */
float *shade_surface(struct arena *arena, const struct surface *surface, const struct frame *frame);

#endif
