/* What all plots share: a white page, text, axes and PNG output. */
#ifndef TYTO_OUTPUT_PLOT_CANVAS_H
#define TYTO_OUTPUT_PLOT_CANVAS_H

#include "base/text.h"

#include <cairo.h>

struct colour {
    double red, green, blue;
};

#define INK ((struct colour){0.10, 0.11, 0.13})
#define FAINT_INK ((struct colour){0.38, 0.40, 0.44})
#define GRID_INK ((struct colour){0.86, 0.87, 0.89})
#define PAPER ((struct colour){1, 1, 1})
#define ACCENT ((struct colour){0.16, 0.40, 0.64})
#define SECOND_ACCENT ((struct colour){0.80, 0.36, 0.18})

struct text_style {
    double size;
    bool bold;
    struct colour colour;
    double anchor; /* 0 left, 0.5 centre, 1 right */
};

/* Pixels on the page, and the values at their edges. Either axis may run backwards. */
struct frame {
    double left, top, width, height;
    double x_left, x_right, y_bottom, y_top;
};

/* Cairo's errors are sticky, and canvas_finish reports them through png->failed. */
cairo_t *canvas_create(int width, int height);
void canvas_finish(cairo_t *canvas, struct text *png);

struct colour series_colour(int index);
void set_colour(cairo_t *canvas, struct colour colour);
double text_width(cairo_t *canvas, struct text_style style, const char *text);
/* y is the middle of the digits. */
void draw_text(cairo_t *canvas, double x, double y, struct text_style style, const char *text);
/* Reads from bottom to top. */
void draw_upright_text(cairo_t *canvas, double x, double y, struct text_style style,
                       const char *text);
void draw_line(cairo_t *canvas, double x0, double y0, double x1, double y1);

double frame_x(const struct frame *frame, double value);
double frame_y(const struct frame *frame, double value);

enum side { SIDE_BOTTOM, SIDE_LEFT, SIDE_RIGHT };

/* Ticks at round values, and a label unless it is NULL. */
void draw_axis(cairo_t *canvas, const struct frame *frame, enum side side, const char *label);
void draw_border(cairo_t *canvas, const struct frame *frame);

#endif
