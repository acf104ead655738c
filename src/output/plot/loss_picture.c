#include "output/plot/loss_picture.h"

#include "output/plot/canvas.h"

#include <math.h>

static void draw_curve(cairo_t *canvas, const struct frame *frame, const struct run_state *state,
                       bool validation) {
    struct colour colour = validation ? SECOND_ACCENT : ACCENT;
    draw_text(canvas, frame->left + frame->width - 16, frame->top + (validation ? 48 : 24),
              (struct text_style){.size = 16, .bold = true, .colour = colour, .anchor = 1},
              validation ? "validation" : "training");
    for (const struct log_row *row = state->row; row < state->row + state->rows; row++) {
        double x = frame_x(frame, row->step);
        double y = frame_y(frame, validation ? row->validation_loss : row->training_loss);
        cairo_line_to(canvas, x, y);
        cairo_arc(canvas, x, y, 1.5, 0, 2 * PI);
        cairo_move_to(canvas, x, y);
    }
    cairo_set_line_width(canvas, 2);
    cairo_stroke(canvas);
}

void draw_loss_picture(const struct run_state *state, struct text *png) {
    double low = state->rows > 0 ? INFINITY : 0, high = state->rows > 0 ? -INFINITY : 1;
    for (const struct log_row *row = state->row; row < state->row + state->rows; row++) {
        low = fmin(low, fmin(row->training_loss, row->validation_loss));
        high = fmax(high, fmax(row->training_loss, row->validation_loss));
    }
    double margin = fmax(0.06 * (high - low), 1e-3 * (1 + fabs(high)));
    struct frame frame = {.left = 100,
                          .top = 30,
                          .width = 760,
                          .height = 400,
                          .x_left = 0,
                          .x_right = 1.02 * state->step + 1,
                          .y_bottom = low - margin,
                          .y_top = high + margin};
    cairo_t *canvas = canvas_create(900, 510);
    draw_border(canvas, &frame);
    draw_axis(canvas, &frame, SIDE_BOTTOM, "Step");
    draw_axis(canvas, &frame, SIDE_LEFT, "Loss");
    draw_curve(canvas, &frame, state, false);
    draw_curve(canvas, &frame, state, true);
    canvas_finish(canvas, png);
}
