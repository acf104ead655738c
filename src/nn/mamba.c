#include "nn/mamba.h"

/* This is added to the mean square in both RMS norms, as in Mamba-2. */
#define NORM_EPSILON 1e-5F

struct mamba declare_mamba(struct weights *w, const char *name, int width, int inner, int state) {
    struct mamba layer = {.inner = inner, .state = state};
    int heads = inner / SCAN_HEAD, mixed = inner + 2 * state;
    layer.norm = declare_rms_norm(w, part_name(w, name, -1, "norm"), width, NORM_EPSILON);
    /* Whole vectors of columns cost no more than part of one. */
    layer.in = declare_linear(w, part_name(w, name, -1, "in"), width,
                              inner + mixed + round_up(heads, SCAN_HEAD / 2), 1);
    const struct {
        const char *name;
        int rows, columns;
        struct start_range start;
    } parts[SCAN_PARAMETERS] = {
        [SCAN_CONVOLUTION] = {.name = "taps",
                              .rows = SCAN_TAPS,
                              .columns = mixed,
                              .start = {-0.5F, 0.5F}},
        [SCAN_BIAS] = {.name = "bias", .rows = 1, .columns = mixed, .start = {-0.5F, 0.5F}},
        [SCAN_STEP_BIAS] = {.name = "step_bias", .rows = 1, .columns = heads, .start = {-3, -1}},
        [SCAN_LOG_RATE] = {.name = "log_rate", .rows = 1, .columns = heads, .start = {-2, 1.5F}},
        [SCAN_SKIP] = {.name = "skip", .rows = 1, .columns = heads, .start = {1, 1}},
    };
    for (int i = 0; i < SCAN_PARAMETERS; i++) {
        layer.scan[i] = declare_parameter(w, name, parts[i].name, parts[i].rows, parts[i].columns,
                                          parts[i].start);
    }
    layer.gated_norm =
        declare_rms_norm(w, part_name(w, name, -1, "gated_norm"), inner, NORM_EPSILON);
    layer.out = declare_linear(w, part_name(w, name, -1, "out"), inner, width, 1);
    return layer;
}

struct scan_saved {
    const struct mamba *layer;
    struct tensor *x;
    struct scan_shape shape;
    const float *parameter[SCAN_PARAMETERS];
};

static void scan_backward(struct tape *tape, const void *saved, float *dy) {
    const struct scan_saved *s = saved;
    float *d_parameter[SCAN_PARAMETERS], *dx = tape_zeros(tape, tensor_size(s->x));
    for (int i = 0; i < SCAN_PARAMETERS; i++) {
        d_parameter[i] = weight_gradient(tape, s->layer->scan[i]);
    }
    struct tape_mark mark = tape->top;
    float *scratch = TAPE_NEW(tape, float, scan_scratch_size(&s->shape));
    for (size_t row = 0; row < (size_t)s->x->rows; row += s->shape.length) {
        scan_kernels()->backward(&s->shape, s->parameter, tensor_row(s->x, row), scratch,
                                 dy + row * s->shape.inner, dx + row * s->shape.stride,
                                 d_parameter);
    }
    tape->top = mark;
    pass_gradient(s->x, dx);
}

static struct tensor *scan(struct tape *tape, const struct mamba *layer, struct tensor *x,
                           int length, bool reverse) {
    struct scan_saved saved = {.layer = layer,
                               .x = x,
                               .shape = {.length = length,
                                         .inner = layer->inner,
                                         .state = layer->state,
                                         .stride = x->columns,
                                         .reverse = reverse}};
    for (int i = 0; i < SCAN_PARAMETERS; i++) {
        saved.parameter[i] = weight_of(tape, layer->scan[i]);
    }
    struct tensor *y = new_tensor(tape, x->rows, layer->inner);
    struct tape_mark mark = tape->top;
    float *scratch = TAPE_NEW(tape, float, scan_scratch_size(&saved.shape));
    size_t each = scan_carried_size(&saved.shape);
    float *carried = tape->carries ? TAPE_STATE(tape, float, x->rows / length * each) : NULL;
    for (int row = 0; row < x->rows; row += length) {
        saved.shape.carried = carried ? carried + row / length * each : NULL;
        scan_kernels()->forward(&saved.shape, saved.parameter, tensor_row(x, row), scratch,
                                tensor_row(y, row));
    }
    tape->top = mark;
    return RECORD(tape, y, scan_backward, saved);
}

struct tensor *mamba(struct tape *tape, const struct mamba *layer, struct tensor *x, int length,
                     bool reverse) {
    struct tensor *y = linear(tape, &layer->in, normalise(tape, &layer->norm, x));
    y = normalise(tape, &layer->gated_norm, scan(tape, layer, y, length, reverse));
    return add(tape, x, linear(tape, &layer->out, y));
}
