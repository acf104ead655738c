#include "scene/objects/enhance.h"

#include "dsp/linalg.h"
#include "scene/locate/manifold.h"
#include "scene/objects/tuning.h"
#include "scene/recognise/tuning.h"

/* One bin. Matrices are column-major, with a column for each frame. */
struct bin_work {
    int channels, frames, taps;
    double complex *heard, *dry;     /* [channels] rows */
    double complex *past, *weighted; /* [taps channels] rows */
    double complex *square, *cross, *filter;
    double *mask; /* [frames] */
};

struct stft enhancing_stft(struct arena *arena, double rate) {
    return stft_create(arena, 4 * (int)lround(STFT_HOP * rate / SCENE_RATE));
}

static bool invert_loaded(int size, double complex *matrix) {
    double load = DIAGONAL_LOAD * real_trace(matrix, size) / size, unused = 0;
    for (int i = 0; i < size; i++) {
        matrix[i * size + i] += load;
    }
    return load > 0 && invert_positive(size, matrix, &unused);
}

/* Takes off what the earlier frames predict, counting quiet frames most. */
static void predict_once(const struct bin_work *w) {
    int m = w->channels, size = w->taps * m, frames = w->frames;
    double floor = PAUSE_SHARE * real_dot(w->dry, w->dry, m * frames) / frames + 1e-200;
    for (int t = 0; t < frames; t++) {
        double weight = 1 / (real_dot(w->dry + t * m, w->dry + t * m, m) + floor);
        for (int i = t * size; i < (t + 1) * size; i++) {
            w->weighted[i] = weight * w->past[i];
        }
    }
    multiply(AS_IS, ADJOINT, size, size, frames, 1, w->weighted, w->past, 0, w->square);
    if (invert_loaded(size, w->square)) {
        multiply(AS_IS, ADJOINT, m, size, frames, 1, w->heard, w->weighted, 0, w->cross);
        multiply(AS_IS, AS_IS, m, size, size, 1, w->cross, w->square, 0, w->filter);
        memcpy(w->dry, w->heard, sizeof *w->dry * m * frames);
        multiply(AS_IS, AS_IS, m, frames, size, -1, w->filter, w->past, 1, w->dry);
    }
}

static void dereverberate(const struct bin_work *w) {
    int m = w->channels;
    for (int t = 0; t < w->frames; t++) {
        for (int i = 0; i < w->taps * m; i++) {
            int earlier = t - 1 - i / m;
            w->past[t * w->taps * m + i] = earlier >= 0 ? w->heard[earlier * m + i % m] : 0;
        }
    }
    for (int pass = 0; pass < WPE_PASSES; pass++) {
        predict_once(w);
    }
}

static void masked_covariance(const struct bin_work *w, bool of_rest, double complex *covariance) {
    int m = w->channels;
    for (int i = 0; i < m * w->frames; i++) {
        w->weighted[i] = square(of_rest ? 1 - w->mask[i / m] : w->mask[i / m]) * w->dry[i];
    }
    multiply(AS_IS, ADJOINT, m, m, w->frames, 1, w->weighted, w->dry, 0, covariance);
}

void souden_beam(int channels, const double complex *own, double complex *rest,
                 double complex *beam) {
    double trace = 0;
    if (invert_loaded(channels, rest)) {
        trace = real_dot(rest, own, channels * channels);
        multiply(AS_IS, AS_IS, channels, 1, channels, 1, rest, own, 0, beam);
    }
    for (int i = 0; i < channels; i++) {
        beam[i] = trace > 0 ? conj(beam[i]) / trace : i == 0;
    }
}

/* `row` holds the object's masked sound, as real and then imaginary parts, and gets the result. */
static void enhance_bin(const struct bin_work *w, int stride, float *row) {
    int m = w->channels;
    for (int t = 0; t < w->frames; t++) {
        double own = square(row[t]) + square(row[stride + t]);
        w->mask[t] = fmin(sqrt(own / (norm2(w->heard[t * m]) + 1e-200)), 1);
    }
    double complex beam[MAX_RECEIVER_CHANNELS];
    masked_covariance(w, false, w->cross);
    masked_covariance(w, true, w->square);
    souden_beam(m, w->cross, w->square, beam);
    for (int t = 0; t < w->frames; t++) {
        double complex sum = 0;
        for (int i = 0; i < m; i++) {
            sum += beam[i] * w->dry[t * m + i];
        }
        sum *= fmax(sqrt(w->mask[t]), LEAST_POSTFILTER);
        row[t] = (float)creal(sum);
        row[stride + t] = (float)cimag(sum);
    }
}

static struct bin_work make_work(struct tape *tape, int channels, int frames) {
    struct bin_work w = {.channels = channels, .frames = frames};
    /* A filter with nearly as many weights as frames would predict the sound itself. */
    w.taps = min_int(WPE_WEIGHTS, frames / WPE_FRAMES_PER_WEIGHT) / channels;
    size_t size = (size_t)max_int(w.taps, 1) * channels;
    w.heard = TAPE_NEW(tape, double complex, channels *frames);
    w.dry = TAPE_NEW(tape, double complex, channels *frames);
    w.past = TAPE_NEW(tape, double complex, size *frames);
    w.weighted = TAPE_NEW(tape, double complex, size *frames);
    w.square = TAPE_NEW(tape, double complex, size *size);
    w.cross = TAPE_NEW(tape, double complex, size *channels);
    w.filter = TAPE_NEW(tape, double complex, size *channels);
    w.mask = TAPE_NEW(tape, double, frames);
    return w;
}

/* The heard channels of the mixture, and then the first of them of each stem. */
static struct channel_spectra transform_rows(struct tape *tape, const struct enhancement *task) {
    const struct heard_channels *heard = task->heard;
    size_t samples = task->samples;
    int rows = heard->count + task->objects;
    float *signals = TAPE_NEW(tape, float, rows *samples);
    for (int row = 0; row < rows; row++) {
        int i = row < heard->count ? row : 0;
        const float *from = row < heard->count ? task->mixture : task->stem[row - heard->count];
        for (size_t t = 0; t < samples; t++) {
            signals[row * samples + t] = heard->gain[i] * from[heard->channel[i] * samples + t];
        }
    }
    return transform_channels(tape, task->stft, signals, rows, task->samples);
}

void enhance(struct tape *tape, const struct enhancement *task) {
    struct tape_mark mark = tape->top;
    struct channel_spectra spectra = transform_rows(tape, task);
    int m = task->heard->count, stride = spectra.stride;
    struct bin_work w = make_work(tape, m, spectra.frames);
    for (int bin = 0; bin < spectra.bins; bin++) {
        float *rows = bin_of(&spectra, bin);
        for (int i = 0; i < m * w.frames; i++) {
            const float *at = rows + 2 * (i % m) * stride + i / m;
            w.heard[i] = at[0] + I * at[stride];
            w.dry[i] = w.heard[i];
        }
        if (w.taps > 0 && bin * task->rate / task->stft->size < (SCENE_RATE / 2.0)) {
            dereverberate(&w);
        }
        for (int object = 0; object < task->objects; object++) {
            enhance_bin(&w, stride, rows + 2 * (m + object) * stride);
        }
    }
    float *scratch = TAPE_NEW(tape, float, stft_scratch_size(task->stft));
    for (int object = 0; object < task->objects; object++) {
        stft_inverse(task->stft, channel_view(&spectra, m + object), scratch,
                     task->enhanced[object], task->samples);
    }
    tape->top = mark;
}
