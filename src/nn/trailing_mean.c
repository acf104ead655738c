#include "nn/layers.h"

struct trailing_saved {
    struct tensor *x;
    int times;
    float rate;
};

static void trailing_backward(struct tape *tape, const void *saved, float *dy) {
    const struct trailing_saved *s = saved;
    size_t size = tensor_size(s->x) / s->times;
    float *restrict d_mean = tape_zeros(tape, size), rate = s->rate;
    for (int t = s->times - 1; t >= 0; t--) {
        float *restrict row = dy + t * size;
        for (size_t i = 0; i < size; i++) {
            float later = d_mean[i];
            d_mean[i] = (1 - rate) * later + row[i];
            row[i] = rate * later;
        }
    }
    pass_gradient(s->x, dy);
}

struct tensor *trailing_mean(struct tape *tape, struct tensor *x, int times, float rate) {
    size_t size = tensor_size(x) / times;
    struct tensor *y = new_tensor(tape, x->rows, x->columns);
    float *restrict mean = TAPE_STATE(tape, float, size);
    for (int t = 0; t < times; t++) {
        const float *restrict now = x->value + t * size;
        float *restrict out = y->value + t * size;
        for (size_t i = 0; i < size; i++) {
            out[i] = mean[i];
            mean[i] += rate * (now[i] - mean[i]);
        }
    }
    struct trailing_saved saved = {.x = x, .times = times, .rate = rate};
    return RECORD(tape, y, trailing_backward, saved);
}
