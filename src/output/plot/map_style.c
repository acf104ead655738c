#include "output/plot/map_style.h"

#include <math.h>

/* Red, green, blue and opacity. Lightness falls evenly, so that a map reads in grey print too. */
static const double stops[SHADE_STOPS][4] = {{0.98, 0.98, 0.96, 0},    {0.98, 0.90, 0.62, 0.15},
                                             {0.97, 0.70, 0.36, 0.35}, {0.90, 0.44, 0.27, 0.55},
                                             {0.70, 0.20, 0.33, 0.68}, {0.38, 0.08, 0.37, 0.75}};

static double part_at(double loudness, int part) {
    double place = clamp(loudness, 0, 1) * (SHADE_STOPS - 1);
    int below = min_int((int)place, SHADE_STOPS - 2);
    return stops[below][part] + (place - below) * (stops[below + 1][part] - stops[below][part]);
}

struct colour shade(double loudness) {
    return (struct colour){part_at(loudness, 0), part_at(loudness, 1), part_at(loudness, 2)};
}

double shade_opacity(double loudness) {
    return part_at(loudness, 3);
}

/* With x to the right and y up, z points at the viewer. A camera on the array looks the other way.
 */
bool x_left_by_default(struct map_side side, bool has_photo) {
    return side.coordinates->seen_from_within ||
           ((has_photo || side.is_solid) && side.camera_has_x_left);
}

const char *viewpoint(struct map_side side, bool x_left) {
    if (x_left == x_left_by_default(side, true)) {
        return "from the array";
    }
    return side.is_solid ? "from the array, in a mirror" : side.coordinates->far_side;
}

void draw_colour_bar(cairo_t *canvas, const struct frame *bar, const char *label) {
    for (int y = 0; y < (int)bar->height; y++) {
        set_colour(canvas, shade(1 - (y + 0.5) / bar->height));
        cairo_rectangle(canvas, bar->left, bar->top + y, bar->width, 1);
        cairo_fill(canvas);
    }
    draw_border(canvas, bar);
    draw_axis(canvas, bar, SIDE_RIGHT, label);
}
