#include "nn/attention.h"

#include "nn/matrix_kernels.h"

#include <math.h>

enum { QUERY_TILE = 24, ROW_MULTIPLE = 16 };

struct attention declare_attention(struct weights *weights, const char *name, int width, int heads,
                                   int head_width) {
    struct attention layer = {.heads = heads};
    int inner = heads * head_width;
    layer.in = declare_linear(weights, part_name(weights, name, -1, "in"), width, 3 * inner, 1);
    layer.out = declare_linear(weights, part_name(weights, name, -1, "out"), inner, width, 1);
    return layer;
}

struct mixing {
    struct tensor *x; /* [sequences][length][queries, keys, values][heads][width] */
    int length, heads, width;
    int padded;           /* the length, in whole vectors */
    float *keys, *values; /* one head's, as [width][padded] */
    float *scores;        /* [QUERY_TILE][padded] */
};

/* Where a head's queries start in x, and its result in the output. */
static size_t head_offset(const struct mixing *m, int head, int parts) {
    return ((size_t)(head / m->heads) * m->length * parts * m->heads + head % m->heads) * m->width;
}

static void gather_columns(const struct mixing *m, const float *from, float *to) {
    for (int position = 0; position < m->length; position++, from += m->x->columns) {
        for (int i = 0; i < m->width; i++) {
            to[i * m->padded + position] = from[i];
        }
    }
}

static void weigh_tile(const struct mixing *m, const float *queries, int count) {
    product_into(count, m->padded, m->width, by_rows(queries, m->x->columns),
                 by_rows(m->keys, m->padded), m->scores, m->padded, false);
    row_kernels()->softmax(count, m->length, m->padded, 1 / sqrtf((float)m->width), m->scores);
}

static void mix_backward(struct tape *tape, const void *saved, float *dy) {
    const struct mixing *m = saved;
    ptrdiff_t stride = m->x->columns, inner = stride / 3;
    float *dx = gradient_of(tape, m->x), *d_scores = tape_zeros(tape, QUERY_TILE * m->padded);
    for (int head = 0; head < m->x->rows / m->length * m->heads; head++) {
        const float *x = m->x->value + head_offset(m, head, 3);
        float *d_head = dx + head_offset(m, head, 3);
        gather_columns(m, x + inner, m->keys);
        gather_columns(m, x + 2 * inner, m->values);
        for (int top = 0; top < m->length; top += QUERY_TILE) {
            int count = min_int(QUERY_TILE, m->length - top);
            struct matrix d_out = by_rows(dy + head_offset(m, head, 1) + top * inner, inner);
            weigh_tile(m, x + top * stride, count);
            product_into(m->length, m->width, count, transposed(m->scores, m->padded), d_out,
                         d_head + 2 * inner, stride, true);
            product_into(count, m->padded, m->width, d_out, by_rows(m->values, m->padded), d_scores,
                         m->padded, false);
            row_kernels()->softmax_backward(count, m->padded, 1 / sqrtf((float)m->width), m->scores,
                                            d_scores);
            product_into(count, m->width, m->length, by_rows(d_scores, m->padded),
                         by_rows(x + inner, stride), d_head + top * stride, stride, true);
            product_into(m->length, m->width, count, transposed(d_scores, m->padded),
                         by_rows(x + top * stride, stride), d_head + inner, stride, true);
        }
    }
}

static struct tensor *mix(struct tape *tape, struct tensor *x, int length, int heads) {
    ptrdiff_t stride = x->columns, inner = stride / 3;
    struct mixing m = {.x = x, .length = length, .heads = heads, .width = (int)inner / heads};
    m.padded = round_up(length, ROW_MULTIPLE);
    m.keys = tape_zeros(tape, (size_t)m.width * m.padded);
    m.values = tape_zeros(tape, (size_t)m.width * m.padded);
    m.scores = TAPE_NEW(tape, float, QUERY_TILE *m.padded);
    struct tensor *y = new_tensor(tape, x->rows, (int)inner);
    for (int head = 0; head < x->rows / length * heads; head++) {
        const float *own = x->value + head_offset(&m, head, 3);
        gather_columns(&m, own + inner, m.keys);
        for (int top = 0; top < length; top += QUERY_TILE) {
            int count = min_int(QUERY_TILE, length - top);
            weigh_tile(&m, own + top * stride, count);
            product_into(count, m.width, length, by_rows(m.scores, m.padded),
                         by_rows(own + 2 * inner, stride),
                         y->value + head_offset(&m, head, 1) + top * inner, inner, false);
        }
    }
    return RECORD(tape, y, mix_backward, m);
}

struct tensor *self_attention(struct tape *tape, const struct attention *layer, struct tensor *x,
                              int length) {
    return linear(tape, &layer->out, mix(tape, linear(tape, &layer->in, x), length, layer->heads));
}
