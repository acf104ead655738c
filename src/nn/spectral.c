#include "nn/spectral.h"

struct transform {
    const struct stft *stft;
    struct tensor *x;
    int channels, samples;
};

static size_t values_per_bin(const struct transform *t) {
    return (size_t)stft_frames(t->stft->size, t->samples) * 2 * t->channels;
}

static void run(struct tape *tape, const struct transform *t, float *signal, float *spectrum,
                bool inverse) {
    float *scratch = TAPE_NEW(tape, float, stft_scratch_size(t->stft));
    for (int channel = 0; channel < t->channels; channel++, signal += t->samples) {
        struct spectrum_view view = {.at = spectrum + 2 * channel,
                                     .bin = (ptrdiff_t)values_per_bin(t),
                                     .frame = 2 * (ptrdiff_t)t->channels,
                                     .imaginary = 1};
        if (inverse) {
            stft_inverse(t->stft, view, scratch, signal, t->samples);
        } else {
            stft_forward(t->stft, signal, t->samples, scratch, view);
        }
    }
}

static void scale_inner_bins(const struct transform *t, float factor, float *spectrum) {
    for (size_t i = values_per_bin(t); i < (t->stft->bins - 1) * values_per_bin(t); i++) {
        spectrum[i] *= factor;
    }
}

static void to_spectrum_backward(struct tape *tape, const void *saved, float *dy) {
    const struct transform *t = saved;
    float *dx = TAPE_NEW(tape, float, tensor_size(t->x));
    scale_inner_bins(t, 0.5F, dy);
    run(tape, t, dx, dy, true);
    pass_gradient(t->x, dx);
}

struct tensor *to_spectrum(struct tape *tape, const struct stft *stft, struct tensor *x) {
    struct transform t = {.stft = stft, .x = x, .channels = x->rows, .samples = x->columns};
    struct tensor *y =
        new_tensor(tape, stft->bins * stft_frames(stft->size, t.samples), 2 * x->rows);
    y->constant = x->constant;
    run(tape, &t, x->value, y->value, false);
    return RECORD(tape, y, to_spectrum_backward, t);
}

static void to_signal_backward(struct tape *tape, const void *saved, float *dy) {
    const struct transform *t = saved;
    float *dx = TAPE_NEW(tape, float, tensor_size(t->x));
    run(tape, t, dy, dx, false);
    scale_inner_bins(t, 2, dx);
    pass_gradient(t->x, dx);
}

struct tensor *to_signal(struct tape *tape, const struct stft *stft, struct tensor *x,
                         int samples) {
    struct transform t = {.stft = stft, .x = x, .channels = x->columns / 2, .samples = samples};
    struct tensor *y = new_tensor(tape, t.channels, samples);
    run(tape, &t, y->value, x->value, true);
    return RECORD(tape, y, to_signal_backward, t);
}
