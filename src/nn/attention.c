#include "nn/attention.h"

#include "nn/bfloat16.h"

#include <math.h>

/* A tile has this many queries, so that its scores stay in the cache. */
enum { QUERY_TILE = 24 };
/* Tiles in bfloat16 have this many queries, more because the keys and values are packed again for
 * each. */
enum { BFLOAT16_QUERY_TILE = 96 };
/* A row of scores is padded to a multiple of this many floats, the widest vector's. */
enum { ROW_MULTIPLE = 16 };
/* The scores of a sequence up to this long take no more memory than its other activations. */
enum { LONGEST_KEPT = 64 };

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
    int padded; /* the length, in whole vectors */
    int tile;   /* how many queries are taken at a time */
    bool bfloat16;
    bool keeps;           /* the scores of all heads stay for the backward pass */
    float *keys, *values; /* one head's, as [width][padded] */
    float *scores;        /* [tile][padded], or if they are kept, [all heads][length][padded] */
};

/* Where a head's queries start in x, and its result in the output. */
static size_t head_offset(const struct mixing *m, int head, int parts) {
    return ((size_t)(head / m->heads) * m->length * parts * m->heads + head % m->heads) * m->width;
}

static float *scores_of(const struct mixing *m, int head, int top) {
    return m->keeps ? m->scores + ((size_t)head * m->length + top) * m->padded : m->scores;
}

/* Heads read short pieces of many rows, which the processor cannot foresee. So each head fetches
 * its share of the next sequence, from a tensor that has `parts` pieces for each head. */
static void fetch_ahead(const struct mixing *m, int head, int parts, const float *tensor) {
    size_t share = (size_t)m->length * parts * m->width, next = head + m->heads;
    if (next < (size_t)m->x->rows / m->length * m->heads) {
        for (size_t i = 0; i < share; i += ROW_MULTIPLE) {
            __builtin_prefetch(tensor + next * share + i);
        }
    }
}

/* One head's keys or values as columns. Single precision is faster with a copy, in `room`. */
static struct matrix as_columns(const struct mixing *m, const float *from, float *room) {
    if (m->bfloat16) {
        return transposed(from, m->x->columns);
    }
    row_kernels()->transpose(m->length, m->width, from, m->x->columns, room, m->padded);
    return by_rows(room, m->padded);
}

/* out[count][padded] = the dot product of each row with each column that as_columns gave. */
static void compare(const struct mixing *m, int count, struct matrix rows, struct matrix columns,
                    float *out) {
    mixed_product_into(m->bfloat16, count, m->bfloat16 ? m->length : m->padded, m->width, rows,
                       columns, out, m->padded, false);
}

static void weigh_tile(const struct mixing *m, const float *queries, int count, struct matrix keys,
                       float *scores) {
    compare(m, count, by_rows(queries, m->x->columns), keys, scores);
    row_kernels()->softmax(count, m->length, m->padded, 1 / sqrtf((float)m->width), scores);
}

/* Overwrites the head's queries, keys and values in dx. */
static void head_backward(const struct mixing *m, int head, const float *dy, float *dx,
                          float *d_scores) {
    ptrdiff_t stride = m->x->columns, inner = stride / 3;
    const float *x = m->x->value + head_offset(m, head, 3);
    float *d_head = dx + head_offset(m, head, 3);
    struct matrix keys = {0}, values = as_columns(m, x + 2 * inner, m->values);
    if (!m->keeps) {
        keys = as_columns(m, x + inner, m->keys);
    }
    for (int top = 0; top < m->length; top += m->tile) {
        int count = min_int(m->tile, m->length - top);
        struct matrix d_out = by_rows(dy + head_offset(m, head, 1) + top * inner, inner);
        float *scores = scores_of(m, head, top);
        if (!m->keeps) {
            weigh_tile(m, x + top * stride, count, keys, scores);
        }
        mixed_product_into(m->bfloat16, m->length, m->width, count, transposed(scores, m->padded),
                           d_out, d_head + 2 * inner, stride, top > 0);
        compare(m, count, d_out, values, d_scores);
        row_kernels()->softmax_backward(count, m->padded, 1 / sqrtf((float)m->width), scores,
                                        d_scores);
        mixed_product_into(m->bfloat16, count, m->width, m->length, by_rows(d_scores, m->padded),
                           by_rows(x + inner, stride), d_head + top * stride, stride, false);
        mixed_product_into(m->bfloat16, m->length, m->width, count, transposed(d_scores, m->padded),
                           by_rows(x + top * stride, stride), d_head + inner, stride, top > 0);
    }
}

static void mix_backward(struct tape *tape, const void *saved, float *dy) {
    const struct mixing *m = saved;
    float *dx = TAPE_NEW(tape, float, tensor_size(m->x));
    float *d_scores = tape_zeros(tape, (size_t)m->tile * m->padded);
    for (int head = 0; head < m->x->rows / m->length * m->heads; head++) {
        fetch_ahead(m, head, 3, m->x->value);
        fetch_ahead(m, head, 3, dx);
        head_backward(m, head, dy, dx, d_scores);
    }
    pass_gradient(m->x, dx);
}

static struct tensor *mix(struct tape *tape, struct tensor *x, int length, int heads) {
    ptrdiff_t stride = x->columns, inner = stride / 3;
    struct mixing m = {.x = x,
                       .length = length,
                       .heads = heads,
                       .width = (int)inner / heads,
                       .padded = round_up(length, ROW_MULTIPLE),
                       .tile = tape->bfloat16 ? BFLOAT16_QUERY_TILE : QUERY_TILE,
                       .bfloat16 = tape->bfloat16,
                       .keeps = tape->gradient && length <= LONGEST_KEPT};
    m.keys = tape_zeros(tape, (size_t)m.width * m.padded);
    m.values = tape_zeros(tape, (size_t)m.width * m.padded);
    m.scores =
        TAPE_NEW(tape, float, (m.keeps ? (size_t)x->rows * heads : (size_t)m.tile) * m.padded);
    struct tensor *y = new_tensor(tape, x->rows, (int)inner);
    for (int head = 0; head < x->rows / length * heads; head++) {
        fetch_ahead(&m, head, 3, x->value);
        fetch_ahead(&m, head, 1, y->value);
        const float *own = x->value + head_offset(&m, head, 3);
        struct matrix keys = as_columns(&m, own + inner, m.keys);
        for (int top = 0; top < length; top += m.tile) {
            int count = min_int(m.tile, length - top);
            float *scores = scores_of(&m, head, top);
            weigh_tile(&m, own + top * stride, count, keys, scores);
            mixed_product_into(m.bfloat16, count, m.width, length, by_rows(scores, m.padded),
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
