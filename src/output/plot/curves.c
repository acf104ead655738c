#include "output/plot/curves.h"

#include "output/plot/canvas.h"

#include <math.h>

/* A plot of curves spans at most this many decibels. */
#define WIDEST_RANGE_DB 100.0
enum { MOST_MARKED = 40, COLOURS = 7, LEGEND_LEFT = 830, PAGE_WIDTH = 1080 };

/* It gives the x of a frequency. */
typedef double (*axis_scale)(double hertz);

static double linear(double hertz) {
    return hertz;
}

static struct frame fit_frame(const struct curve *curves, int count, axis_scale scale) {
    double left = INFINITY, right = -INFINITY, low = INFINITY, high = -INFINITY;
    for (const struct curve *curve = curves; curve < curves + count; curve++) {
        for (int i = 0; i < curve->points; i++) {
            left = fmin(left, scale(curve->hertz[i]));
            right = fmax(right, scale(curve->hertz[i]));
            if (isfinite(curve->level[i])) {
                low = fmin(low, curve->level[i]);
            }
            if (isfinite(curve->level[i])) {
                high = fmax(high, curve->level[i]);
            }
        }
    }
    double margin = scale == linear ? 0 : fmax(0.04, (0.45 - (right - left)) / 2);
    if (!isfinite(high)) {
        high = 0;
    }
    low = clamp(low, high - WIDEST_RANGE_DB, high - 4);
    return (struct frame){.left = 100,
                          .top = 24,
                          .width = 700,
                          .height = 440,
                          .x_left = left - margin,
                          .x_right = right + margin,
                          .y_bottom = floor(low - 2),
                          .y_top = ceil(high + 2)};
}

static void draw_frequency_axis(cairo_t *canvas, const struct frame *frame) {
    double bottom = frame->top + frame->height;
    for (int i = 3 * (int)floor(frame->x_left); i < 3 * (int)ceil(frame->x_right); i++) {
        double decade = floor(i / 3.0),
               hertz = (double[]){1, 2, 5}[i - 3 * (int)decade] * pow(10, decade);
        if (log10(hertz) >= frame->x_left && log10(hertz) <= frame->x_right) {
            char number[32];
            double x = round(frame_x(frame, log10(hertz))) + 0.5;
            format_into(number, sizeof number, "%g", hertz);
            draw_text(canvas, x, bottom + 20,
                      (struct text_style){.size = 17, .bold = false, .colour = INK, .anchor = 0.5},
                      number);
            set_colour(canvas, GRID_INK);
            cairo_set_line_width(canvas, 1);
            draw_line(canvas, x, frame->top, x, bottom);
        }
    }
    draw_text(canvas, frame->left + frame->width / 2, bottom + 49,
              (struct text_style){.size = 19, .bold = false, .colour = INK, .anchor = 0.5},
              "Frequency, Hz");
}

static void trace_curve(cairo_t *canvas, const struct frame *frame, const struct curve *curve,
                        axis_scale scale) {
    for (int i = 0; i < curve->points; i++) {
        double x = frame_x(frame, scale(curve->hertz[i])), y = frame_y(frame, curve->level[i]);
        if (!(curve->level[i] >= frame->y_bottom)) {
            cairo_new_sub_path(canvas);
            continue;
        }
        cairo_line_to(canvas, x, y);
        cairo_arc(canvas, x, y, curve->points <= MOST_MARKED ? 2.5 : 0.1, 0, 2 * PI);
        cairo_move_to(canvas, x, y);
    }
    cairo_stroke(canvas);
}

static void draw_curves(const struct curve *curves, int count, axis_scale scale, const char *label,
                        struct text *png) {
    struct frame frame = fit_frame(curves, count, scale);
    cairo_t *canvas = canvas_create(PAGE_WIDTH, 540);
    if (scale == linear) {
        draw_axis(canvas, &frame, SIDE_BOTTOM, "Frequency, Hz");
    } else {
        draw_frequency_axis(canvas, &frame);
    }
    draw_axis(canvas, &frame, SIDE_LEFT, label);
    set_colour(canvas, (struct colour){0.70, 0.72, 0.76});
    for (int i = 0; i < count; i++) {
        trace_curve(canvas, &frame, curves[i].name ? &(struct curve){0} : &curves[i], scale);
    }
    cairo_set_line_width(canvas, 2.2);
    for (int i = 0, named = 0; i < count && named < MAX_CURVES; i++) {
        if (curves[i].name) {
            double y = frame.top + 14 + 30 * named;
            struct text_style style = {.size = 16, .bold = false, .colour = INK, .anchor = 0};
            style.size *= fmin(1, (PAGE_WIDTH - LEGEND_LEFT - 46) /
                                      text_width(canvas, style, curves[i].name));
            draw_text(canvas, LEGEND_LEFT + 38, y, style, curves[i].name);
            set_colour(canvas, series_colour(named));
            cairo_set_dash(canvas, (const double[]){7, 4}, named++ < COLOURS ? 0 : 2, 0);
            draw_line(canvas, LEGEND_LEFT, y, LEGEND_LEFT + 30, y);
            trace_curve(canvas, &frame, &curves[i], scale);
        }
    }
    cairo_set_dash(canvas, NULL, 0, 0);
    draw_border(canvas, &frame);
    canvas_finish(canvas, png);
}

void draw_spectrum_curves(const struct curve *curves, int count, const char *label,
                          struct text *png) {
    draw_curves(curves, count, log10, label, png);
}

void draw_narrow_band_curves(const struct curve *curves, int count, const char *label,
                             struct text *png) {
    draw_curves(curves, count, linear, label, png);
}
