/* How a map looks, in a picture and on a page alike. The pages get all of this with each case. */
#ifndef TYTO_OUTPUT_PLOT_MAP_STYLE_H
#define TYTO_OUTPUT_PLOT_MAP_STYLE_H

#include "map/coordinates.h"
#include "output/plot/canvas.h"

#define PATCH_COLOUR ((struct colour){0, 0.55, 0.62})
enum { SHADE_STOPS = 6 }; /* The scale is straight between this many even steps. */

/* The colour scale, from 0 to 1. */
struct colour shade(double loudness);
/* How much that colour covers a photo. */
double shade_opacity(double loudness);
/* Draws that scale into the frame, whose y runs over its levels. */
void draw_colour_bar(cairo_t *canvas, const struct frame *bar, const char *label);

struct map_side {
    const struct coordinates_row *coordinates;
    bool is_solid;          /* The map lies on a surface, which has only one side to see. */
    bool camera_has_x_left; /* This holds for one in the array that looks at the plane. */
};

/* Whether x runs to the left, unless the reader mirrors the map. */
bool x_left_by_default(struct map_side side, bool has_photo);
/* From where the map is then seen, as "from the array". */
const char *viewpoint(struct map_side side, bool x_left);

#endif
