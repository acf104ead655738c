#include "output/plot/score_picture.h"

#include "output/plot/canvas.h"

enum {
    MAX_COLUMNS = 6,
    MARGIN = 100,
    COLUMN = 480,
    PANEL_WIDTH = 330,
    PANEL_HEIGHT = 240,
    ROW = 340
};

static void draw_bar(cairo_t *canvas, const struct frame *frame, double centre, double percent,
                     struct colour colour) {
    double left = frame_x(frame, centre - 0.42), top = frame_y(frame, percent);
    set_colour(canvas, colour);
    cairo_rectangle(canvas, left, top, frame_x(frame, centre + 0.42) - left,
                    frame_y(frame, 0) - top);
    cairo_fill(canvas);
}

struct panel {
    const struct level_histogram *histogram;
    const char *x_label, *y_label, *side_label;
    long side_count; /* for the single bar beside the histogram */
};

static void draw_panel(cairo_t *canvas, const struct panel *panel, int row, int column) {
    double left = MARGIN + column * COLUMN, top = 70 + row * ROW, reach = HISTOGRAM_REACH_DB + 0.7;
    struct frame frame = {.left = left,
                          .top = top,
                          .width = PANEL_WIDTH,
                          .height = PANEL_HEIGHT,
                          .x_left = -reach,
                          .x_right = reach,
                          .y_bottom = 0,
                          .y_top = 100};
    struct frame side = {.left = left + PANEL_WIDTH + 22,
                         .top = top,
                         .width = 40,
                         .height = PANEL_HEIGHT,
                         .x_left = -0.7,
                         .x_right = 0.7,
                         .y_bottom = 0,
                         .y_top = 100};
    double per_count = 100.0 / (double)panel->histogram->total;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        draw_bar(canvas, &frame, bin - HISTOGRAM_REACH_DB,
                 per_count * (double)panel->histogram->count[bin], ACCENT);
    }
    draw_bar(canvas, &side, 0, per_count * (double)panel->side_count, SECOND_ACCENT);
    draw_border(canvas, &frame);
    draw_border(canvas, &side);
    draw_axis(canvas, &frame, SIDE_BOTTOM, panel->x_label);
    draw_axis(canvas, &frame, SIDE_LEFT, column == 0 ? panel->y_label : NULL);
    draw_text(
        canvas, side.left + side.width / 2, top + PANEL_HEIGHT + 20,
        (struct text_style){.size = 14, .bold = false, .colour = SECOND_ACCENT, .anchor = 0.5},
        panel->side_label);
}

void draw_score_picture(const struct score_tally *tallies, int count, struct text *png) {
    int columns = min_int(count, MAX_COLUMNS);
    cairo_t *canvas = canvas_create(MARGIN + columns * COLUMN - 50, 60 + 2 * ROW);
    for (int column = 0; column < columns; column++) {
        const struct score_tally *tally =
            &tallies[columns > 1 ? column * (count - 1) / (columns - 1) : 0];
        char title[96];
        format_into(title, sizeof title, "%.0f Hz, %ld case%s", tally->frequency, tally->cases,
                    tally->cases == 1 ? "" : "s");
        draw_text(canvas, MARGIN + column * COLUMN, 38,
                  (struct text_style){.size = 21, .bold = true, .colour = INK, .anchor = 0}, title);
        draw_panel(canvas,
                   &(struct panel){.histogram = &tally->specific,
                                   .x_label = "Specific level error, dB",
                                   .y_label = "Sources, %",
                                   .side_label = "missed",
                                   .side_count = tally->specific.infinite},
                   0, column);
        draw_panel(canvas,
                   &(struct panel){.histogram = &tally->inverse,
                                   .x_label = "Inverse level error, dB",
                                   .y_label = "Cases, %",
                                   .side_label = "stray",
                                   .side_count = tally->with_stray_power},
                   1, column);
    }
    canvas_finish(canvas, png);
}
