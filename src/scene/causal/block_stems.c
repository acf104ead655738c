#include "scene/causal/block_stems.h"

#include "dsp/linalg.h"
#include "scene/causal/tuning.h"
#include "scene/objects/enhance.h"
#include "scene/objects/tuning.h"
#include "scene/spatial_kernels.h"

/* Hop 0 is the last block's. */
enum { HOPS = BLOCK_HOPS + 1, TERMS = MAX_STEERED_CHANNELS * MAX_STEERED_CHANNELS };

void block_stems_start(struct block_stems *s, struct arena *arena) {
    if (s->enhances) {
        s->covariances = NEW(arena, double complex, s->slots *STFT_BINS * 2 * TERMS);
        for (int i = 0; i < 2 * s->slots; i++) {
            s->tail[i].enhanced = NEW(arena, float complex, s->stft->bins);
        }
    }
}

static double complex *covariances_of(const struct block_stems *s, int slot, int bin) {
    return s->covariances + (size_t)(slot * STFT_BINS + bin) * 2 * TERMS;
}

void forget_beam(const struct block_stems *s, int slot) {
    if (s->enhances) {
        memset(covariances_of(s, slot, 0), 0, sizeof *s->covariances * STFT_BINS * 2 * TERMS);
    }
}

struct stem_task {
    struct tape *tape;
    const struct block_stems *stems;
    const struct heard_channels *heard;
    struct channel_spectra spectra;
    float *scratch;
    int samples;
};

/* Gives [GAIN_ROWS][SHORT_STRIDE], and the first of the object's slots or -1. */
static float *gather_mask(const struct stem_task *task, const struct tensor *masks,
                          const int *number, struct stem_tail *tail, int *first_slot) {
    float *rows = tape_zeros(task->tape, GAIN_ROWS * SHORT_STRIDE), hops[BLOCK_HOPS];
    *first_slot = -1;
    for (int slot = task->stems->slots - 1; slot >= 0; slot--) {
        for (int subband = 0; subband < SUBBANDS && number[slot] == tail->number; subband++) {
            *first_slot = slot;
            get_subband(row_as_layer(masks, slot), subband, hops);
            for (int t = 0; t < BLOCK_HOPS; t++) {
                rows[subband * SHORT_STRIDE + 1 + t] += hops[t];
            }
        }
    }
    extend_gains(SHORT_STRIDE, rows);
    for (int subband = 0; subband < GAIN_ROWS; subband++) {
        rows[subband * SHORT_STRIDE] = tail->mask[subband];
        tail->mask[subband] = rows[subband * SHORT_STRIDE + BLOCK_HOPS];
    }
    return rows;
}

static float *apply_mask(const struct stem_task *task, const float *mask) {
    const struct channel_spectra *spectra = &task->spectra;
    float *out = TAPE_NEW(task->tape, float, (size_t)task->samples * spectra->channels);
    struct tape_mark mark = task->tape->top;
    float *rows = TAPE_NEW(task->tape, float, (size_t)task->samples * spectra->channels);
    apply_gains(task->tape, task->stems->stft, task->stems->rate, spectra, mask, task->samples,
                rows);
    for (int channel = 0; channel < spectra->channels; channel++) {
        for (int t = 0; t < task->samples; t++) {
            out[t * spectra->channels + channel] = rows[channel * task->samples + t];
        }
    }
    task->tape->top = mark;
    return out;
}

static double complex heard_value(const struct stem_task *task, int bin, int channel, int hop) {
    const float *at =
        bin_of(&task->spectra, bin) + 2 * task->heard->channel[channel] * SHORT_STRIDE + hop;
    return task->heard->gain[channel] * CMPLX(at[0], at[SHORT_STRIDE]);
}

/* When a sound begins, the rest holds little but what has leaked from it, and the beam then turns
 * it down. This gain fits the beam's output to the sound on the first microphone again. */
static double restoring_gain(int m, const double complex *own, const double complex *beam) {
    double shared = 0, power = 1e-200;
    for (int i = 0; i < m; i++) {
        shared += creal(beam[i] * own[i]);
        for (int j = 0; j < m; j++) {
            power += creal(beam[i] * conj(beam[j]) * own[j * m + i]);
        }
    }
    return clamp(shared / power, 1, m);
}

/* Takes the block into the bin's covariances, and writes the beam's output in its hops. */
static void steer_bin(const struct stem_task *task, int slot, int bin, const float *mask,
                      double complex *out) {
    int m = task->heard->count;
    double complex *own = covariances_of(task->stems, slot, bin), *rest = own + TERMS;
    double complex x[HOPS][MAX_STEERED_CHANNELS] = {{0}}, copy[TERMS], beam[MAX_STEERED_CHANNELS];
    for (int t = 1; t < HOPS; t++) {
        for (int i = 0; i < m; i++) {
            x[t][i] = heard_value(task, bin, i, t);
        }
    }
    for (int i = 0; i < m * m; i++) {
        own[i] = COVARIANCE_KEPT * own[i] + 1e-100;
        rest[i] = COVARIANCE_KEPT * rest[i] + 1e-100;
        for (int t = 1; t < HOPS; t++) {
            double complex product = x[t][i % m] * conj(x[t][i / m]);
            own[i] += square(mask[t]) * product;
            rest[i] += square(1 - mask[t]) * product;
        }
        copy[i] = rest[i];
    }
    souden_beam(m, own, copy, beam);
    double gain = restoring_gain(m, own, beam);
    for (int t = 1; t < HOPS; t++) {
        for (int i = 0; i < m; i++) {
            out[t] += beam[i] * x[t][i];
        }
        out[t] *= gain * fmax(sqrtf(mask[t]), LEAST_POSTFILTER);
    }
}

/* Above what the model hears, it is only masked. */
static float *beamform(const struct stem_task *task, int slot, const float *mask,
                       struct stem_tail *tail) {
    struct channel_spectra beam = {.channels = 1, .stride = SHORT_STRIDE};
    beam.value = TAPE_NEW(task->tape, float, task->spectra.bins * 2 * SHORT_STRIDE);
    for (int bin = 0; bin < task->spectra.bins; bin++) {
        const float *gain =
            mask + subband_of_bin(task->stems->stft, task->stems->rate, bin) * SHORT_STRIDE;
        double complex out[HOPS] = {tail->enhanced[bin]};
        if (slot >= 0 && bin < STFT_BINS) {
            steer_bin(task, slot, bin, gain, out);
        }
        for (int t = 0; t < HOPS; t++) {
            out[t] += t > 0 && bin >= STFT_BINS ? gain[t] * heard_value(task, bin, 0, t) : 0;
            bin_of(&beam, bin)[t] = (float)creal(out[t]);
            bin_of(&beam, bin)[SHORT_STRIDE + t] = (float)cimag(out[t]);
        }
        tail->enhanced[bin] = (float complex)out[BLOCK_HOPS];
    }
    float *signal = TAPE_NEW(task->tape, float, task->samples);
    stft_inverse(task->stems->stft, channel_view(&beam, 0), task->scratch, signal, task->samples);
    return signal;
}

/* A tail that is free has faded to zeros. */
static void find_tail(struct block_stems *s, int number) {
    struct stem_tail *chosen = NULL;
    for (struct stem_tail *tail = s->tail; tail < s->tail + 2 * s->slots; tail++) {
        if (tail->number == number || (!chosen && tail->number == 0)) {
            chosen = tail;
        }
    }
    if (chosen && number > 0) {
        chosen->number = number;
    }
}

void make_block_stems(struct tape *tape, struct block_stems *s, const float *input, size_t stride,
                      const struct heard_channels *heard, const struct tensor *masks,
                      const int *number) {
    struct stem_task task = {
        .tape = tape, .stems = s, .heard = heard, .samples = BLOCK_HOPS * s->stft->size / 2};
    s->count = 0;
    for (int slot = 0; slot < s->slots; slot++) {
        find_tail(s, number[slot]);
    }
    for (struct stem_tail *tail = s->tail; tail < s->tail + 2 * s->slots; tail++) {
        if (tail->number == 0) {
            continue;
        }
        if (s->count == 0) {
            task.spectra = transform_hops(tape, s->stft, input, s->channels, stride, HOPS);
            task.scratch = TAPE_NEW(tape, float, stft_scratch_size(s->stft));
        }
        int slot = 0;
        const float *mask = gather_mask(&task, masks, number, tail, &slot);
        s->stem[s->count++] =
            (struct block_stem){.number = tail->number,
                                .samples = s->separates ? apply_mask(&task, mask) : NULL,
                                .enhanced = s->enhances ? beamform(&task, slot, mask, tail) : NULL};
        if (slot < 0) {
            tail->number = 0;
        }
    }
}
