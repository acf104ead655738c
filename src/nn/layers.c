#include "nn/layers.h"

#include "nn/matrix_kernels.h"

#include <math.h>
#include <string.h>

struct linear declare_linear(struct weights *weights, const char *name, int in, int out,
                             float gain) {
    float reach = gain / sqrtf((float)in);
    struct linear layer;
    layer.weight =
        declare_parameter(weights, name, "weight", in, out, (struct start_range){-reach, reach});
    layer.bias = declare_parameter(weights, name, "bias", 1, out, (struct start_range){0, 0});
    return layer;
}

struct linear_saved {
    struct linear layer;
    struct tensor *x;
};

static void linear_backward(struct tape *tape, const void *saved, float *dy) {
    const struct linear_saved *s = saved;
    int rows = s->x->rows, in = s->x->columns, out = s->layer.weight->columns;
    product_into(in, out, rows, transposed(s->x->value, in), by_rows(dy, out),
                 weight_gradient(tape, s->layer.weight), out, true);
    row_kernels()->add_rows(rows, out, dy, weight_gradient(tape, s->layer.bias));
    if (!s->x->constant) {
        bool adding;
        float *dx = gradient_to_write(tape, s->x, &adding);
        product_into(rows, in, out, by_rows(dy, out),
                     transposed(weight_of(tape, s->layer.weight), out), dx, in, adding);
    }
}

struct tensor *linear(struct tape *tape, const struct linear *layer, struct tensor *x) {
    int out = layer->weight->columns;
    struct tensor *y = new_tensor(tape, x->rows, out);
    matrix_product(&(struct product){x->rows, out, x->columns, by_rows(x->value, x->columns),
                                     by_rows(weight_of(tape, layer->weight), out), y->value, out,
                                     weight_of(tape, layer->bias), 0});
    struct linear_saved saved = {*layer, x};
    return RECORD(tape, y, linear_backward, saved);
}

struct norm declare_layer_norm(struct weights *weights, const char *name, int width,
                               float epsilon) {
    struct norm layer = {.epsilon = epsilon};
    layer.gain = declare_parameter(weights, name, "gain", 1, width, (struct start_range){1, 1});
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
    struct norm_saved saved = {*layer,
                               x,
                               {x->rows, x->columns, layer->epsilon, x->value,
                                weight_of(tape, layer->gain), weight_of(tape, layer->bias),
                                statistics, statistics + x->rows}};
    row_kernels()->normalise(&saved.rows, y->value);
    return RECORD(tape, y, normalise_backward, saved);
}

/* Of a layer in which each output depends on its own input alone. */
struct slope_saved {
    struct tensor *x;
    float *slope;
};

static void slope_backward(struct tape *tape, const void *saved, float *dy) {
    (void)tape;
    const struct slope_saved *s = saved;
    row_kernels()->times(tensor_size(s->x), dy, s->slope, dy, false);
    pass_gradient(s->x, dy);
}

struct tensor *activate(struct tape *tape, enum activation kind, struct tensor *x) {
    struct tensor *y = new_tensor(tape, x->rows, x->columns);
    struct slope_saved saved = {x, tape->gradient ? TAPE_NEW(tape, float, tensor_size(x)) : NULL};
    row_kernels()->activate(kind, tensor_size(x), x->value, y->value, saved.slope);
    return RECORD(tape, y, slope_backward, saved);
}

struct tensor *dropout(struct tape *tape, double rate, struct tensor *x) {
    if (!tape->gradient || rate == 0) {
        return x;
    }
    struct tensor *y = new_tensor(tape, x->rows, x->columns);
    struct slope_saved saved = {x, TAPE_NEW(tape, float, tensor_size(x))};
    uint64_t bits = 0, threshold = (uint64_t)(rate * 0x1p16);
    float kept = (float)(1 / (1 - rate));
    for (size_t i = 0; i < tensor_size(x); i++) {
        bits = i % 4 == 0 ? random_bits(&tape->random) : bits >> 16;
        saved.slope[i] = (float)((bits & 0xffff) >= threshold) * kept;
    }
    row_kernels()->times(tensor_size(x), x->value, saved.slope, y->value, false);
    return RECORD(tape, y, slope_backward, saved);
}

struct pair_saved {
    struct tensor *a, *b;
};

static void add_backward(struct tape *tape, const void *saved, float *dy) {
    const struct pair_saved *s = saved;
    row_kernels()->add(tensor_size(s->b), dy, gradient_of(tape, s->b));
    pass_gradient(s->a, dy);
}

struct tensor *add(struct tape *tape, struct tensor *a, struct tensor *b) {
    struct tensor *y = new_tensor(tape, a->rows, a->columns);
    memcpy(y->value, a->value, tensor_size(a) * sizeof(float));
    row_kernels()->add(tensor_size(b), b->value, y->value);
    struct pair_saved saved = {a, b};
    return RECORD(tape, y, add_backward, saved);
}

static void reshape_backward(struct tape *tape, const void *saved, float *dy) {
    (void)tape;
    const struct pair_saved *s = saved;
    pass_gradient(s->a, dy);
}

struct tensor *reshape(struct tape *tape, struct tensor *x, int columns) {
    struct tensor *y = TAPE_NEW(tape, struct tensor, 1);
    *y = (struct tensor){(int)(tensor_size(x) / columns), columns, x->value, NULL, x->constant};
    struct pair_saved saved = {x, NULL};
    return RECORD(tape, y, reshape_backward, saved);
}
