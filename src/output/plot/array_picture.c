#include "output/plot/array_picture.h"

#include "output/plot/canvas.h"

void draw_array_picture(const struct geometry *array, const tyto_channel_health *health,
                        struct text *png) {
    tyto_point centre = geometry_centroid(array);
    double half = 1e-3;
    for (int i = 0; i < array->count; i++) {
        half = fmax(half, 1.15 * fmax(fabs(array->position[i].x - centre.x),
                                      fabs(array->position[i].y - centre.y)));
    }
    struct frame frame = {.left = 120,
                          .top = 60,
                          .width = 760,
                          .height = 760,
                          .x_left = centre.x - half,
                          .x_right = centre.x + half,
                          .y_bottom = centre.y - half,
                          .y_top = centre.y + half};
    cairo_t *canvas = canvas_create(920, 900);
    draw_text(canvas, frame.left, 30,
              (struct text_style){.size = 19, .bold = false, .colour = INK, .anchor = 0},
              "Channels, seen from +z. Orange ones are faulty.");
    draw_border(canvas, &frame);
    draw_axis(canvas, &frame, SIDE_BOTTOM, "x, m");
    draw_axis(canvas, &frame, SIDE_LEFT, "y, m");
    double radius = clamp(130 / sqrt(array->count), 7, 16);
    for (int i = 0; i < array->count; i++) {
        double x = frame_x(&frame, array->position[i].x), y = frame_y(&frame, array->position[i].y);
        char number[16];
        format_into(number, sizeof number, "%d", health[i].channel);
        set_colour(canvas, health[i].fault != TYTO_FAULT_NONE || health[i].clipped ? SECOND_ACCENT
                                                                                   : ACCENT);
        cairo_arc(canvas, x, y, radius, 0, 2 * PI);
        cairo_fill(canvas);
        draw_text(canvas, x, y,
                  (struct text_style){.size = radius * (health[i].channel > 99 ? 0.85 : 1),
                                      .bold = true,
                                      .colour = PAPER,
                                      .anchor = 0.5},
                  number);
    }
    canvas_finish(canvas, png);
}
