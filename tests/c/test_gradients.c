/* Every layer's backward pass against central differences. The input is a parameter too. */
#include "check.h"
#include "nn/gru.h"
#include "nn/im2col.h"
#include "nn/layers.h"
#include "nn/spectral.h"
#include "scene/network/hybrid.h"

#include <string.h>

enum { LINES = 2, LENGTH = 21, ROWS = LINES * LENGTH, WIDTH = 12, DIRECTIONS_TRIED = 3 };

struct trial {
    struct tensor *(*layer)(struct tape *tape, const struct trial *t, struct tensor *x);
    const struct parameter *input;
    struct linear linear, convolution;
    struct norm layer_norm, rms_norm;
    struct attention attention;
    struct gru gru;
    struct mamba mamba;
    struct hybrid hybrid, unfolding;
    struct stft stft;
    double loss;
};

static struct im2col strided(struct tape *tape) {
    return image_im2col(tape, LINES, centred(3, 3, 1, 1), centred(7, 3, 2, 2));
}

static struct tensor *fixed_basis(struct tape *tape, int columns) {
    struct tensor *basis = new_constant(tape, ROWS, columns);
    for (size_t i = 0; i < tensor_size(basis); i++) {
        basis->value[i] = sinf((float)i);
    }
    return basis;
}

#define LAYERS(X)                                                                                  \
    X(linear, linear(tape, &t->linear, x))                                                         \
    X(layer_norm, normalise(tape, &t->layer_norm, x))                                              \
    X(rms_norm, normalise(tape, &t->rms_norm, x))                                                  \
    X(group_norm, normalise_whole(tape, &t->layer_norm, x))                                        \
    X(gelu, activate(tape, GELU, x))                                                               \
    X(mish, activate(tape, MISH, x))                                                               \
    X(softplus, activate(tape, SOFTPLUS, x))                                                       \
    X(sigmoid, activate(tape, SIGMOID, x))                                                         \
    X(tanh, activate(tape, TANH, x))                                                               \
    X(exponential, activate(tape, EXPONENTIAL, x))                                                 \
    X(logarithm, activate(tape, LOG_ONE_PLUS, activate(tape, SIGMOID, x)))                         \
    X(add, add(tape, x, normalise(tape, &t->rms_norm, x)))                                         \
    X(gate, gate(tape, MISH, x))                                                                   \
    X(complex_power, complex_power(tape, x))                                                       \
    X(join, join(tape, x, linear(tape, &t->linear, x)))                                            \
    X(modulate, modulate(tape, x, fixed_basis(tape, 27), 9))                                       \
    X(softmax_layer, softmax_layer(tape, reshape(tape, x, ROWS *WIDTH / 3)))                       \
    X(dropout, dropout(tape, 0.3, x))                                                              \
    X(unfold, unfold(tape, x, line_im2col(tape, LINES, unpadded(LENGTH, 4))))                      \
    X(convolution_1d,                                                                              \
      convolve(tape, &t->convolution, x, line_im2col(tape, LINES, centred(LENGTH, 9, 1, 1))))      \
    X(convolution_2d, convolve(tape, &t->convolution, x, strided(tape)))                           \
    X(average, average(tape, x, strided(tape)))                                                    \
    X(broadcast,                                                                                   \
      add_picked(tape, x, normalise(tape, &t->rms_norm, x), cyclic_im2col(tape, ROWS, 2, 5)))      \
    X(pool, pool(tape, x, cyclic_im2col(tape, ROWS, 2, 5), 5, 0.3F))                               \
    X(trailing_mean, trailing_mean(tape, x, LENGTH, 0.3F))                                         \
    X(attention, self_attention(tape, &t->attention, x, LENGTH))                                   \
    X(gru, gru(tape, &t->gru, x, LENGTH))                                                          \
    X(mamba, mamba(tape, &t->mamba, x, LENGTH, false))                                             \
    X(mamba_reversed, mamba(tape, &t->mamba, x, LENGTH, true))                                     \
    X(stft, to_spectrum(tape, &t->stft, reshape(tape, x, LENGTH *WIDTH)))                          \
    X(inverse_stft, to_signal(tape, &t->stft, x, 30))                                              \
    X(hybrid, run_hybrid(tape, &t->hybrid, x, (struct axis){LENGTH, LINES}))                       \
    X(hybrid_recomputed, run_hybrid(tape, &t->unfolding, x, (struct axis){LENGTH, 1}))

static void declare_all(struct weights *w, struct trial *t) {
    struct scene_design design = {.width = WIDTH,
                                  .unfold = 1,
                                  .heads = 2,
                                  .head_width = 5,
                                  .mamba_width = 16,
                                  .mamba_state = 8,
                                  .hidden = 7};
    t->input = declare_parameter(w, "the", "input", ROWS, WIDTH, (struct start_range){-2, 2});
    t->linear = declare_linear(w, "linear", WIDTH, 19, 1);
    t->convolution = declare_linear(w, "convolution", 9 * WIDTH, 5, 1);
    t->layer_norm = declare_layer_norm(w, "layer_norm", WIDTH, 1e-5F);
    t->rms_norm = declare_rms_norm(w, "rms_norm", WIDTH, 1e-5F);
    t->attention = declare_attention(w, "attention", WIDTH, 3, 5);
    t->gru = declare_gru(w, "gru", WIDTH, 7);
    t->mamba = declare_mamba(w, "mamba", WIDTH, 32, 8);
    t->hybrid = declare_hybrid(w, "hybrid", &design, WITH_ATTENTION | WITH_MAMBA);
    design.unfold = 3;
    t->unfolding = declare_hybrid(w, "unfolding", &design, WITH_ATTENTION | WITH_MAMBA);
    t->stft = stft_create(w->arena, 12); /* 7 bins by 6 frames are the input's rows */
}

/* The loss is a fixed random mixture of the outputs. */
static void pass(struct tape *tape, void *data) {
    struct trial *t = data;
    tape->random = random_create(1, 0);
    struct random mixing = tape->random;
    struct tensor *y = t->layer(tape, t, table_of(tape, t->input));
    float *dy = gradient_of(tape, y);
    t->loss = 0;
    for (size_t i = 0; i < tensor_size(y); i++) {
        dy[i] = (float)random_normal(&mixing);
        t->loss += (double)dy[i] * y->value[i];
    }
    tape_backward(tape);
}

static double moved_loss(struct tape *tape, struct trial *t, const struct weights *w,
                         const struct parameter *p, const float *direction, float step) {
    float *moved = COPY(w->arena, w->value, w->size);
    for (size_t i = 0; i < parameter_size(p); i++) {
        moved[p->offset + i] += step * direction[i];
    }
    tape->weights = moved;
    assert_true(tape_run(tape, pass, t));
    return t->loss;
}

static void check_layer(struct trial t) {
    const float step = 5e-3F;
    struct arena arena = {0};
    struct weights w = {.arena = &arena};
    struct random random = random_create(2, 0);
    declare_all(&w, &t);
    assert_true(weights_allocate(&w));
    weights_randomise(&w, 3);
    for (size_t i = 0; i < w.size; i++) {
        w.value[i] += (float)random_uniform(&random, -0.2, 0.2);
    }
    struct tape tape = {.weights = w.value, .gradient = NEW(&arena, float, w.size)};
    assert_true(tape_run(&tape, pass, &t));
    const float *gradient = COPY(&arena, tape.gradient, w.size);
    for (const struct parameter *p = w.first; p; p = p->next) {
        const float *own = gradient + p->offset;
        size_t size = parameter_size(p);
        double length = sqrtf(row_kernels()->dot(size, own, own));
        assert_true(length > 0 || p != t.input);
        for (int i = 0; i < (length > 0 ? DIRECTIONS_TRIED : 1); i++) {
            const float *direction = random_floats(&arena, &random, size);
            double rise = moved_loss(&tape, &t, &w, p, direction, step) -
                          moved_loss(&tape, &t, &w, p, direction, -step);
            assert_near(row_kernels()->dot(size, own, direction), rise / (2 * step),
                        3e-3 * (length + 1));
        }
    }
    arena_release(&tape.arena);
    arena_release(&arena);
}

#define DEFINE_TEST(name, output)                                                                  \
    static struct tensor *run_##name##_layer(struct tape *tape, const struct trial *t,             \
                                             struct tensor *x) {                                   \
        (void)t;                                                                                   \
        return output;                                                                             \
    }                                                                                              \
    static void test_##name(void **state) {                                                        \
        (void)state;                                                                               \
        check_layer((struct trial){.layer = run_##name##_layer});                                  \
    }
LAYERS(DEFINE_TEST)

#define LIST_TEST(name, output) cmocka_unit_test(test_##name),

int main(void) {
    const struct CMUnitTest tests[] = {LAYERS(LIST_TEST)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
