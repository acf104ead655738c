#include "output/plot/campbell_picture.h"

#include "output/plot/canvas.h"
#include "output/plot/map_style.h"

#define RANGE_DB 40.0
#define NAMED_DB 25.0 /* An order is named if it comes this near to the loudest of its diagram. */
enum { MOST_DIAGRAMS = 6, COLUMNS = 2, LEFT = 100, TOP = 100, WIDTH = 430, HEIGHT = 380 };
enum { ACROSS = WIDTH + 150, DOWN = HEIGHT + 120, LABEL_HEIGHT = 15 };

static double loudest_db(const tyto_order_level *levels, int count) {
    double loudest = -INFINITY;
    for (int i = 0; i < count; i++) {
        loudest = fmax(loudest, levels[i].level_db);
    }
    return loudest;
}

/* Gives where a speed's column begins. The last ends at the edge with the index `speeds`. */
static double edge_rpm(const struct run_up *run_up, int edge) {
    const tyto_order_level *cut = run_up->level;
    if (edge == 0 || edge == run_up->speeds) {
        return edge == 0 ? 0.99 * cut[0].rpm : 1.01 * cut[edge - 1].rpm;
    }
    return (cut[edge - 1].rpm + cut[edge].rpm) / 2;
}

static void draw_rays(cairo_t *canvas, const struct frame *frame, const struct run_up *run_up,
                      int source, double top_db) {
    double half_step = run_up->level->order / 2;
    cairo_save(canvas);
    cairo_rectangle(canvas, frame->left, frame->top, frame->width, frame->height);
    cairo_clip(canvas);
    cairo_set_antialias(canvas, CAIRO_ANTIALIAS_NONE);
    for (int i = 0; i < run_up->orders * run_up->speeds; i++) {
        const tyto_order_level *level = order_cut(run_up, source, 0) + i;
        for (int corner = 0; corner < 4; corner++) {
            double rpm = edge_rpm(run_up, i % run_up->speeds + (corner == 1 || corner == 2));
            double order = level->order + (corner < 2 ? -half_step : half_step);
            cairo_line_to(canvas, frame_x(frame, rpm), frame_y(frame, order * rpm / 60));
        }
        set_colour(canvas, shade(fmax(1 + (level->level_db - top_db) / RANGE_DB, 0)));
        cairo_fill(canvas);
    }
    cairo_restore(canvas);
}

/* The louder of two names that would overlap is written. */
static void name_orders(cairo_t *canvas, const struct frame *frame, const struct run_up *run_up,
                        int source, double top_db) {
    double least_db =
        fmax(top_db - RANGE_DB,
             loudest_db(order_cut(run_up, source, 0), run_up->orders * run_up->speeds) - NAMED_DB);
    double pixels_per_order = frame->height / (run_up->orders + 0.5);
    int reach = (int)(LABEL_HEIGHT / pixels_per_order);
    for (int order = 0; order < run_up->orders; order++) {
        const tyto_order_level *cut = order_cut(run_up, source, order);
        int first = max_int(order - reach, 0), end = min_int(order + reach + 1, run_up->orders);
        double own_db = loudest_db(cut, run_up->speeds);
        if (own_db > least_db && own_db == loudest_db(order_cut(run_up, source, first),
                                                      (end - first) * run_up->speeds)) {
            char name[32];
            format_into(name, sizeof name, "%g\u00d7", cut->order);
            draw_text(canvas, frame->left + frame->width + 5,
                      frame_y(frame, cut->order * frame->x_right / 60),
                      (struct text_style){.size = 14, .colour = INK}, name);
        }
    }
}

static void draw_diagram(cairo_t *canvas, const struct run_up *run_up, int source, double top_db) {
    int row = source / COLUMNS;
    double fastest = edge_rpm(run_up, run_up->speeds);
    struct frame frame = {.left = LEFT + ACROSS * (source % COLUMNS),
                          .top = TOP + DOWN * row,
                          .width = WIDTH,
                          .height = HEIGHT,
                          .x_left = edge_rpm(run_up, 0),
                          .x_right = fastest,
                          .y_top = (run_up->orders + 0.5) * run_up->level->order * fastest / 60};
    char name[32] = "Microphones";
    if (source > 0) {
        format_into(name, sizeof name, "Source %d", source);
    }
    draw_text(canvas, frame.left, frame.top - 18,
              (struct text_style){.size = 19, .bold = true, .colour = INK}, name);
    draw_rays(canvas, &frame, run_up, source, top_db);
    name_orders(canvas, &frame, run_up, source, top_db);
    draw_border(canvas, &frame);
    draw_axis(canvas, &frame, SIDE_BOTTOM, "Rate of turn, rpm");
    draw_axis(canvas, &frame, SIDE_LEFT, source % COLUMNS == 0 ? "Frequency, Hz" : NULL);
}

static void draw_scale(cairo_t *canvas, double left, double top_db, const char *unit) {
    struct frame bar = {.left = left,
                        .top = TOP,
                        .width = 24,
                        .height = HEIGHT,
                        .x_right = 1,
                        .y_bottom = top_db - RANGE_DB,
                        .y_top = top_db};
    draw_colour_bar(canvas, &bar, unit);
}

void draw_campbell_picture(const struct run_up *run_up, const char *title, const char *unit,
                           struct text *png) {
    int count = min_int(run_up->sources, MOST_DIAGRAMS);
    int right = LEFT + ACROSS * min_int(count, COLUMNS) - 85;
    cairo_t *canvas =
        canvas_create(right + 120, TOP + DOWN * ((count + COLUMNS - 1) / COLUMNS) - 40);
    double top_db = loudest_db(run_up->level, count_order_levels(run_up));
    top_db = isfinite(top_db) ? ceil(top_db) : 0;
    draw_text(canvas, LEFT, 34, (struct text_style){.size = 25, .bold = true, .colour = INK},
              title);
    for (int source = 0; source < count; source++) {
        draw_diagram(canvas, run_up, source, top_db);
    }
    draw_scale(canvas, right, top_db, unit);
    canvas_finish(canvas, png);
}
