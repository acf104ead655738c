#include "nn/im2col.h"

#include "nn/bfloat16.h"

#include <string.h>

/* This many rows are unfolded at a time, so that they stay in the cache. */
enum { TILE_ROWS = 120 };
/* Tiles in bfloat16 have this many rows, more because the weights are packed again for each. */
enum { BFLOAT16_TILE_ROWS = 384 };

struct im2col new_im2col(struct tape *tape, int rows, int taps) {
    return (struct im2col){
        .rows = rows, .taps = taps, .index = TAPE_NEW(tape, int, (size_t)rows *taps)};
}

static int input_of(const struct reach *reach, int output, int tap) {
    int input = output * reach->stride - reach->before + tap * reach->dilation;
    return input < reach->length ? input : -1;
}

struct im2col image_im2col(struct tape *tape, int images, struct reach down, struct reach across) {
    int height = reach_outputs(down), width = reach_outputs(across);
    struct im2col im2col = new_im2col(tape, images * height * width, down.taps * across.taps);
    int *next = im2col.index;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            for (int i = 0; i < down.taps; i++) {
                for (int j = 0; j < across.taps; j++) {
                    int row = input_of(&down, y, i), column = input_of(&across, x, j);
                    *next++ = row < 0 || column < 0 ? -1 : row * across.length + column;
                }
            }
        }
    }
    ptrdiff_t each = next - im2col.index;
    for (int image = 1; image < images; image++, next += each) {
        int offset = image * down.length * across.length;
        for (ptrdiff_t i = 0; i < each; i++) {
            next[i] = im2col.index[i] < 0 ? -1 : im2col.index[i] + offset;
        }
    }
    return im2col;
}

struct im2col cyclic_im2col(struct tape *tape, int rows, int repeats, int period) {
    struct im2col im2col = new_im2col(tape, rows, 1);
    for (int row = 0; row < rows; row++) {
        im2col.index[row] = row / repeats % period;
    }
    return im2col;
}

struct im2col_saved {
    struct tensor *x, *other;
    struct im2col im2col;
    struct linear layer;
    float *tile;
    int tile_rows;
    float scale;
    size_t output_size;
};

static size_t entries(struct im2col im2col) {
    return (size_t)im2col.rows * im2col.taps;
}

static void unfold_backward(struct tape *tape, const void *saved, float *dy) {
    const struct im2col_saved *s = saved;
    row_kernels()->spread(entries(s->im2col), 1, s->x->columns, s->im2col.index, dy,
                          gradient_of(tape, s->x));
}

struct tensor *unfold(struct tape *tape, struct tensor *x, struct im2col im2col) {
    struct tensor *y = new_tensor(tape, im2col.rows, im2col.taps * x->columns);
    row_kernels()->gather(entries(im2col), x->columns, im2col.index, x->value, y->value);
    y->constant = x->constant;
    struct im2col_saved saved = {.x = x, .im2col = im2col};
    return RECORD(tape, y, unfold_backward, saved);
}

/* A product in bfloat16 packs its operands anyway, and can unfold the rows as it does so. */
static bool product_unfolds(const struct tape *tape, const struct tensor *x) {
    return tape->bfloat16 && x->columns % UNFOLD_MULTIPLE == 0;
}

/* Runs a product whose operand a is `rows` unfolded rows from `top`, by rows or transposed. */
static void multiply_unfolded(const struct tape *tape, const struct im2col_saved *s, int top,
                              int rows, struct matrix (*layout)(const float *, ptrdiff_t),
                              struct product product) {
    const int *index = s->im2col.index + (size_t)top * s->im2col.taps;
    if (product_unfolds(tape, s->x)) {
        product.a = layout(s->x->value, s->x->columns);
        product.index = index;
        product.taps = s->im2col.taps;
    } else {
        row_kernels()->gather(rows * s->im2col.taps, s->x->columns, index, s->x->value, s->tile);
        product.a = layout(s->tile, s->layer.weight->rows);
    }
    mixed_product(tape->bfloat16, &product);
}

static void convolve_backward(struct tape *tape, const void *saved, float *dy) {
    const struct im2col_saved *s = saved;
    int in = s->layer.weight->rows, out = s->layer.weight->columns, taps = s->im2col.taps;
    float *d_weight = weight_gradient(tape, s->layer.weight);
    struct matrix turned = transposed(weight_of(tape, s->layer.weight), out);
    if (!tape->bfloat16) {
        float *copy = TAPE_NEW(tape, float, in *out);
        row_kernels()->transpose(in, out, turned.at, out, copy, in);
        turned = by_rows(copy, in);
    }
    row_kernels()->add_rows(s->im2col.rows, out, dy, weight_gradient(tape, s->layer.bias));
    for (int top = 0; top < s->im2col.rows; top += s->tile_rows, dy += s->tile_rows * out) {
        int rows = min_int(s->tile_rows, s->im2col.rows - top);
        multiply_unfolded(tape, s, top, rows, transposed,
                          (struct product){.rows = in,
                                           .columns = out,
                                           .depth = rows,
                                           .b = by_rows(dy, out),
                                           .out = d_weight,
                                           .out_stride = out,
                                           .start = d_weight,
                                           .start_stride = out});
        if (!s->x->constant) {
            mixed_product_into(tape->bfloat16, rows, in, out, by_rows(dy, out), turned, s->tile, in,
                               false);
            row_kernels()->spread(rows * taps, 1, s->x->columns,
                                  s->im2col.index + (size_t)top * taps, s->tile,
                                  gradient_of(tape, s->x));
        }
    }
}

struct tensor *convolve(struct tape *tape, const struct linear *layer, struct tensor *x,
                        struct im2col im2col) {
    int in = layer->weight->rows, out = layer->weight->columns;
    struct tensor *y = new_tensor(tape, im2col.rows, out);
    struct im2col_saved saved = {.x = x,
                                 .im2col = im2col,
                                 .layer = *layer,
                                 .tile_rows =
                                     product_unfolds(tape, x) ? BFLOAT16_TILE_ROWS : TILE_ROWS};
    saved.tile = TAPE_NEW(tape, float, saved.tile_rows *in);
    for (int top = 0; top < im2col.rows; top += saved.tile_rows) {
        int rows = min_int(saved.tile_rows, im2col.rows - top);
        multiply_unfolded(tape, &saved, top, rows, by_rows,
                          (struct product){.rows = rows,
                                           .columns = out,
                                           .depth = in,
                                           .b = by_rows(weight_of(tape, layer->weight), out),
                                           .out = tensor_row(y, top),
                                           .out_stride = out,
                                           .start = weight_of(tape, layer->bias),
                                           .start_stride = 0});
    }
    return RECORD(tape, y, convolve_backward, saved);
}

static void rescale(size_t count, float scale, float *values) {
    for (size_t i = 0; i < count; i++) {
        values[i] *= scale;
    }
}

static void average_backward(struct tape *tape, const void *saved, float *dy) {
    const struct im2col_saved *s = saved;
    rescale(s->output_size, s->scale, dy);
    row_kernels()->spread(s->im2col.rows, s->im2col.taps, s->x->columns, s->im2col.index, dy,
                          gradient_of(tape, s->x));
}

struct tensor *average(struct tape *tape, struct tensor *x, struct im2col im2col) {
    struct tensor *y = new_constant(tape, im2col.rows, x->columns);
    struct im2col_saved saved = {
        .x = x, .im2col = im2col, .scale = 1 / (float)im2col.taps, .output_size = tensor_size(y)};
    y->constant = x->constant;
    row_kernels()->collect(im2col.rows, im2col.taps, x->columns, im2col.index, x->value, y->value);
    rescale(tensor_size(y), saved.scale, y->value);
    return RECORD(tape, y, average_backward, saved);
}

static void add_picked_backward(struct tape *tape, const void *saved, float *dy) {
    const struct im2col_saved *s = saved;
    row_kernels()->spread(s->im2col.rows, s->im2col.taps, s->x->columns, s->im2col.index, dy,
                          gradient_of(tape, s->other));
    pass_gradient(s->x, dy);
}

struct tensor *add_picked(struct tape *tape, struct tensor *x, struct tensor *other,
                          struct im2col im2col) {
    struct tensor *y = new_tensor(tape, x->rows, x->columns);
    memcpy(y->value, x->value, tensor_size(x) * sizeof(float));
    row_kernels()->collect(im2col.rows, im2col.taps, x->columns, im2col.index, other->value,
                           y->value);
    struct im2col_saved saved = {.x = x, .other = other, .im2col = im2col};
    return RECORD(tape, y, add_picked_backward, saved);
}

static void pool_backward(struct tape *tape, const void *saved, float *dy) {
    const struct im2col_saved *s = saved;
    rescale(s->output_size, s->scale, dy);
    row_kernels()->collect(s->im2col.rows, s->im2col.taps, s->x->columns, s->im2col.index, dy,
                           gradient_of(tape, s->x));
}

struct tensor *pool(struct tape *tape, struct tensor *x, struct im2col im2col, int rows,
                    float scale) {
    struct tensor *y = new_constant(tape, rows, x->columns);
    y->constant = x->constant;
    row_kernels()->spread(im2col.rows, im2col.taps, x->columns, im2col.index, x->value, y->value);
    rescale(tensor_size(y), scale, y->value);
    struct im2col_saved saved = {
        .x = x, .im2col = im2col, .scale = scale, .output_size = tensor_size(y)};
    return RECORD(tape, y, pool_backward, saved);
}
