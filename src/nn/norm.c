#include "nn/layers.h"

#include <math.h>

struct norm declare_rms_norm(struct weights *weights, const char *name, int width, float epsilon) {
    struct norm layer = {.epsilon = epsilon};
    layer.gain = declare_parameter(weights, name, "gain", 1, width, (struct start_range){1, 1});
    return layer;
}

struct norm declare_layer_norm(struct weights *weights, const char *name, int width,
                               float epsilon) {
    struct norm layer = declare_rms_norm(weights, name, width, epsilon);
    layer.bias = declare_parameter(weights, name, "bias", 1, width, (struct start_range){0, 0});
    return layer;
}

struct norm_saved {
    struct norm layer;
    struct tensor *x;
    struct row_norm rows;
};

static void normalise_backward(struct tape *tape, const void *saved, float *dy) {
    const struct norm_saved *s = saved;
    row_kernels()->normalise_backward(&s->rows, dy, gradient_of(tape, s->x),
                                      weight_gradient(tape, s->layer.gain),
                                      weight_gradient(tape, s->layer.bias));
}

struct tensor *normalise(struct tape *tape, const struct norm *layer, struct tensor *x) {
    struct tensor *y = new_tensor(tape, x->rows, x->columns);
    float *statistics = TAPE_NEW(tape, float, 2 * (size_t)x->rows);
    struct norm_saved saved = {.layer = *layer,
                               .x = x,
                               .rows = {.rows = x->rows,
                                        .columns = x->columns,
                                        .epsilon = layer->epsilon,
                                        .x = x->value,
                                        .gain = weight_of(tape, layer->gain),
                                        .bias = weight_of(tape, layer->bias),
                                        .mean = statistics,
                                        .inverse_deviation = statistics + x->rows}};
    row_kernels()->normalise(&saved.rows, y->value);
    return RECORD(tape, y, normalise_backward, saved);
}

struct whole_saved {
    struct norm layer;
    struct tensor *x;
    float mean, scale;
};

static void whole_backward(struct tape *tape, const void *saved, float *dy) {
    const struct whole_saved *s = saved;
    const float *gain = weight_of(tape, s->layer.gain);
    float *d_gain = weight_gradient(tape, s->layer.gain);
    size_t columns = s->x->columns, size = tensor_size(s->x);
    double shift = 0, along = 0;
    row_kernels()->add_rows(s->x->rows, s->x->columns, dy, weight_gradient(tape, s->layer.bias));
    for (size_t row = 0; row < size; row += columns) {
        for (size_t i = 0; i < columns; i++) {
            float normal = (s->x->value[row + i] - s->mean) * s->scale;
            d_gain[i] += dy[row + i] * normal;
            dy[row + i] *= gain[i];
            shift += dy[row + i];
            along += dy[row + i] * normal;
        }
    }
    float offset = (float)(shift / (double)size), slope = (float)(along / (double)size) * s->scale;
    for (size_t i = 0; i < size; i++) {
        dy[i] = s->scale * (dy[i] - offset - slope * (s->x->value[i] - s->mean));
    }
    pass_gradient(s->x, dy);
}

struct tensor *normalise_whole(struct tape *tape, const struct norm *layer, struct tensor *x) {
    size_t columns = x->columns, size = tensor_size(x);
    double mean = 0, mean_square = 0;
    for (size_t i = 0; i < size; i++) {
        mean += x->value[i];
        mean_square += square(x->value[i]);
    }
    mean /= (double)size;
    double variance = fmax(mean_square / (double)size - square(mean), 0);
    struct whole_saved saved = {.layer = *layer,
                                .x = x,
                                .mean = (float)mean,
                                .scale = (float)(1 / sqrt(variance + layer->epsilon))};
    const float *gain = weight_of(tape, layer->gain), *bias = weight_of(tape, layer->bias);
    struct tensor *y = new_tensor(tape, x->rows, x->columns);
    for (size_t row = 0; row < size; row += columns) {
        for (size_t i = 0; i < columns; i++) {
            y->value[row + i] = (x->value[row + i] - saved.mean) * saved.scale * gain[i] + bias[i];
        }
    }
    return RECORD(tape, y, whole_backward, saved);
}
