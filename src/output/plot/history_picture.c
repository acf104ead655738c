#include "output/plot/history_picture.h"

#include "output/plot/map_style.h"

#include <math.h>

/* The plot of levels over time spans at most this many decibels. */
#define LEVEL_RANGE_DB 40.0
/* The sonogram's colours span this many decibels. */
#define SONOGRAM_RANGE_DB 50.0
enum { PAGE_WIDTH = 1200, LEFT = 100, WIDTH = 960, TOP = 60, HEIGHT = 300, GAP = 18, BOTTOM = 76 };
enum { NAMED_SOURCES = 8 };

static int count_columns(const struct sonogram *s) {
    return max_int((int)(s->blocks / s->blocks_per_column), 1);
}

static void draw_sonogram(cairo_t *canvas, const struct sonogram *s, const struct frame *frame) {
    int columns = count_columns(s),
        bins = (int)clamp(1000 * frame->y_top / s->rate * SONOGRAM_SIZE, 2, SONOGRAM_BINS);
    double loudest = 1e-300, width = frame->width / columns, height = frame->height / (bins - 0.5);
    for (int i = 0; i < columns * bins; i++) {
        if (i % bins > 1) {
            loudest = fmax(loudest, s->power[i / bins][i % bins]);
        }
    }
    cairo_set_antialias(canvas, CAIRO_ANTIALIAS_NONE);
    for (int i = 0; i < columns * bins; i++) {
        int column = i / bins, bin = i % bins;
        double level_db = 2 * round(5 * log10(s->power[column][bin] / loudest + 1e-30));
        set_colour(canvas, shade(1 + level_db / SONOGRAM_RANGE_DB));
        cairo_rectangle(canvas, frame->left + column * width,
                        frame->top + (bins - 1 - bin) * height, width,
                        bin > 0 ? height : height / 2);
        cairo_fill(canvas);
    }
    cairo_set_antialias(canvas, CAIRO_ANTIALIAS_DEFAULT);
}

/* Sources past the named ones are drawn together, as number 0. */
static void draw_source(cairo_t *canvas, const struct history_picture *p, const struct frame *frame,
                        int number) {
    const struct level_mark *before = NULL;
    set_colour(canvas, number > 0 ? series_colour(number - 1) : GRID_INK);
    cairo_set_line_width(canvas, 2.5);
    for (const struct level_mark *m = p->mark; m < p->mark + p->marks; m++) {
        if ((number > 0 ? m->source != number : m->source <= NAMED_SOURCES) ||
            m->level_db < frame->y_bottom) {
            continue;
        }
        double x = frame_x(frame, m->start_s), y = frame_y(frame, m->level_db);
        if (p->as_impacts) {
            draw_line(canvas, x, frame->top + frame->height, x, y);
            cairo_arc(canvas, x, y, 5, 0, 2 * PI);
            cairo_fill(canvas);
            continue;
        }
        if (before && number > 0 && m->start_s - before->end_s < 1e-6) {
            draw_line(canvas, x, frame_y(frame, before->level_db), x, y);
        }
        draw_line(canvas, x, y, fmax(frame_x(frame, fmin(m->end_s, frame->x_right)), x + 2), y);
        before = m;
    }
}

static void draw_levels(cairo_t *canvas, const struct history_picture *p, struct frame *frame) {
    double loudest = -INFINITY, faintest = INFINITY;
    int sources = 0;
    for (int i = 0; i < p->marks; i++) {
        loudest = fmax(loudest, p->mark[i].level_db);
        faintest = fmin(faintest, p->mark[i].level_db);
        sources = max_int(sources, p->mark[i].source);
    }
    frame->y_top = p->marks > 0 ? 5 * ceil(loudest / 5 + 0.2) : 0;
    frame->y_bottom =
        frame->y_top - clamp(5 * ceil((frame->y_top - faintest) / 5 + 0.5), 15, LEVEL_RANGE_DB);
    draw_source(canvas, p, frame, 0);
    for (int number = min_int(sources, NAMED_SOURCES); number > 0; number--) {
        char name[24];
        format_into(name, sizeof name, "Source %d", number);
        draw_source(canvas, p, frame, number);
        draw_text(
            canvas, frame->left + frame->width + 16, frame->top + 26 * number - 12,
            (struct text_style){.size = 17, .bold = true, .colour = series_colour(number - 1)},
            name);
    }
}

void draw_history_picture(const struct history_picture *p, struct text *png) {
    const struct sonogram *s = p->sonogram;
    struct frame levels = {.left = LEFT,
                           .top = TOP,
                           .width = WIDTH,
                           .height = HEIGHT,
                           .x_left = s->start_s,
                           .x_right = s->start_s + count_columns(s) * sonogram_column_s(s)};
    struct frame sonogram = levels;
    sonogram.top += HEIGHT + GAP;
    sonogram.y_top = fmin(1.5 * p->high_hz, s->rate / 2) / 1000;
    cairo_t *canvas = canvas_create(PAGE_WIDTH, (int)sonogram.top + HEIGHT + BOTTOM);
    draw_text(canvas, LEFT, 30, (struct text_style){.size = 22, .bold = true, .colour = INK},
              p->title);
    draw_levels(canvas, p, &levels);
    draw_sonogram(canvas, s, &sonogram);
    set_colour(canvas, INK);
    cairo_set_line_width(canvas, 4);
    double low = frame_y(&sonogram, p->low_hz / 1000),
           high = fmax(frame_y(&sonogram, p->high_hz / 1000), sonogram.top);
    draw_line(canvas, LEFT + WIDTH + 8, low + 1, LEFT + WIDTH + 8, high - 1);
    draw_text(canvas, LEFT + WIDTH + 18, (low + high) / 2,
              (struct text_style){.size = 16, .colour = FAINT_INK}, "The bands");
    draw_border(canvas, &levels);
    draw_border(canvas, &sonogram);
    draw_axis(canvas, &levels, SIDE_LEFT, p->label);
    draw_axis(canvas, &sonogram, SIDE_LEFT, "Frequency, kHz");
    draw_axis(canvas, &sonogram, SIDE_BOTTOM, "Time, s");
    canvas_finish(canvas, png);
}
