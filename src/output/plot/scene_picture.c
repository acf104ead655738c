#include "output/plot/scene_picture.h"

#define SPECTROGRAM_RANGE_DB 60.0
enum {
    PAGE_WIDTH = 1200,
    LEFT = 220,
    WIDTH = 950,
    GAP = 26,
    ROW = 30,
    TALLEST_TIMELINE = 600,
    BOTTOM = 76
};

static void draw_timeline(cairo_t *canvas, const struct frame *frame, const tyto_scene *scene,
                          const struct event_list *events) {
    double row = frame->height / max_int(scene->object_count, 1);
    for (const tyto_object *o = scene->objects;
         row >= 14 && o < scene->objects + scene->object_count; o++) {
        char label[160];
        format_into(label, sizeof label, "%d %s%s", o->id, o->class_name, o->doubtful ? "?" : "");
        struct text_style style = {
            .size = fmin(17, row - 2), .bold = false, .colour = INK, .anchor = 1};
        style.size *= fmin(1, (LEFT - 20) / text_width(canvas, style, label));
        draw_text(canvas, LEFT - 12, frame_y(frame, o->id - 0.5), style, label);
    }
    if (row < 14) {
        draw_axis(canvas, frame, SIDE_LEFT, "Object");
    }
    for (const struct event *event = events->event; event < events->event + events->count;
         event++) {
        double left = floor(frame_x(frame, (double)event->frame / FRAME_RATE));
        double right = fmin(ceil(frame_x(frame, (event->frame + 1.0) / FRAME_RATE)), LEFT + WIDTH);
        set_colour(canvas, series_colour(event->source - 1));
        cairo_rectangle(canvas, left, round(frame_y(frame, event->source - 0.8)), right - left,
                        ceil(0.6 * row));
        cairo_fill(canvas);
    }
    draw_border(canvas, frame);
}

static void draw_angles(cairo_t *canvas, const struct frame *frame, const struct event_list *events,
                        double (*angle)(tyto_point), const char *label) {
    for (int quarter = 0; quarter <= 4; quarter++) {
        double value = frame->y_bottom + (frame->y_top - frame->y_bottom) * quarter / 4,
               y = round(frame_y(frame, value));
        char number[16];
        format_into(number, sizeof number, "%s%.0f", value < 0 ? "\u2212" : "", fabs(value));
        draw_text(canvas, LEFT - 11, y,
                  (struct text_style){.size = 17, .bold = false, .colour = INK, .anchor = 1},
                  number);
        set_colour(canvas, GRID_INK);
        cairo_set_line_width(canvas, 1);
        draw_line(canvas, LEFT, y + 0.5, LEFT + WIDTH, y + 0.5);
    }
    draw_upright_text(canvas, LEFT - 80, frame->top + frame->height / 2,
                      (struct text_style){.size = 19, .bold = false, .colour = INK, .anchor = 0.5},
                      label);
    double radius = clamp(0.4 * WIDTH / (frame->x_right * FRAME_RATE), 1.5, 4.5);
    for (const struct event *event = events->event; event < events->event + events->count;
         event++) {
        set_colour(canvas, series_colour(event->source - 1));
        cairo_arc(canvas, frame_x(frame, fmin((event->frame + 0.5) / FRAME_RATE, frame->x_right)),
                  frame_y(frame, angle(event->direction)), radius, 0, 2 * PI);
        cairo_fill(canvas);
    }
    draw_border(canvas, frame);
}

void draw_scene_picture(const tyto_scene *scene, const struct event_list *events,
                        struct text *png) {
    int rows = max_int(scene->object_count, 1);
    double end = scene->duration_s;
    struct frame timeline = {.left = LEFT,
                             .top = 16,
                             .width = WIDTH,
                             .height = min_int(ROW * rows, TALLEST_TIMELINE),
                             .x_left = 0,
                             .x_right = end,
                             .y_bottom = rows,
                             .y_top = 0};
    struct frame azimuth = {.left = LEFT,
                            .top = timeline.top + timeline.height + GAP,
                            .width = WIDTH,
                            .height = 280,
                            .x_left = 0,
                            .x_right = end,
                            .y_bottom = -180,
                            .y_top = 180};
    struct frame elevation = {.left = LEFT,
                              .top = azimuth.top + azimuth.height + GAP,
                              .width = WIDTH,
                              .height = 180,
                              .x_left = 0,
                              .x_right = end,
                              .y_bottom = -90,
                              .y_top = 90};
    cairo_t *canvas = canvas_create(PAGE_WIDTH, (int)(elevation.top + elevation.height) + BOTTOM);
    draw_timeline(canvas, &timeline, scene, events);
    draw_angles(canvas, &azimuth, events, azimuth_deg, "Azimuth (deg)");
    draw_angles(canvas, &elevation, events, elevation_deg, "Elevation (deg)");
    draw_axis(canvas, &elevation, SIDE_BOTTOM, "Time (s)");
    canvas_finish(canvas, png);
}

void draw_spectrogram(const struct spectrogram *s, struct text *png) {
    enum { ROWS = 128, ROW_PIXELS = 2, MOST_COLUMNS = 400 };
    struct frame frame = {.left = 70,
                          .top = 14,
                          .width = 800,
                          .height = ROWS * ROW_PIXELS,
                          .x_left = s->start_s,
                          .x_right = s->end_s,
                          .y_bottom = 0,
                          .y_top = s->top_hz / 1000};
    cairo_t *canvas = canvas_create(900, (int)frame.height + 14 + BOTTOM);
    cairo_set_antialias(canvas, CAIRO_ANTIALIAS_NONE);
    double loudest = 1e-30;
    for (int i = 0; i < s->bins * s->hops; i++) {
        loudest = fmax(loudest, s->power[i]);
    }
    int columns = min_int(s->hops, MOST_COLUMNS);
    for (int i = 0; i < ROWS * columns; i++) {
        int row = i / columns, column = i % columns;
        double power = 1e-40;
        for (int bin = row * s->bins / ROWS; bin < (row + 1) * s->bins / ROWS; bin++) {
            for (int hop = column * s->hops / columns; hop < (column + 1) * s->hops / columns;
                 hop++) {
                power = fmax(power, s->power[bin * s->hops + hop]);
            }
        }
        /* Steps of 2 dB keep the file small. */
        set_colour(canvas, shade(1 + 2 * round(5 * log10(power / loudest)) / SPECTROGRAM_RANGE_DB));
        cairo_rectangle(canvas, frame.left + frame.width * column / columns,
                        frame.top + (ROWS - 1 - row) * ROW_PIXELS, frame.width / columns,
                        ROW_PIXELS);
        cairo_fill(canvas);
    }
    cairo_set_antialias(canvas, CAIRO_ANTIALIAS_DEFAULT);
    draw_border(canvas, &frame);
    draw_axis(canvas, &frame, SIDE_BOTTOM, "Time (s)");
    draw_axis(canvas, &frame, SIDE_LEFT, "Frequency (kHz)");
    canvas_finish(canvas, png);
}
