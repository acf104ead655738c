#include "scene/objects/stems.h"

#include "dsp/resample.h"

#include <string.h>

enum { TOP_SUBBANDS = 3 };

struct stft native_stft(struct arena *arena, double rate) {
    return stft_create(arena, 2 * (int)lround(STFT_HOP * rate / SCENE_RATE));
}

int subband_of_bin(const struct stft *stft, double rate, int native_bin) {
    int bin = (int)lround(native_bin * rate / stft->size / bin_frequency(1));
    if (bin >= STFT_BINS) {
        return min_int(SUBBANDS + (bin - STFT_BINS) / TREBLE_BAND_BINS, GAIN_ROWS - 1);
    }
    int subband = min_int(bin, SUBBANDS / 2);
    while (first_bin(subband + 1) <= bin) {
        subband++;
    }
    return subband;
}

void extend_gains(int stride, float *gains) {
    for (int t = 0; t < stride; t++) {
        float mean = 0;
        for (int row = SUBBANDS - TOP_SUBBANDS; row < SUBBANDS; row++) {
            mean += gains[row * stride + t] / TOP_SUBBANDS;
        }
        for (int row = SUBBANDS; row < GAIN_ROWS; row++) {
            gains[row * stride + t] = mean;
        }
    }
}

void apply_gains(struct tape *tape, const struct stft *stft, double rate,
                 const struct channel_spectra *spectra, const float *gains, int samples,
                 float *sound) {
    struct tape_mark mark = tape->top;
    int stride = spectra->stride;
    struct channel_spectra masked = *spectra;
    masked.value = TAPE_NEW(tape, float, bin_of(spectra, spectra->bins) - spectra->value);
    for (int bin = 0; bin < spectra->bins; bin++) {
        const float *gain = gains + subband_of_bin(stft, rate, bin) * stride;
        for (int at = 0; at < 2 * spectra->channels * stride; at += stride) {
            row_kernels()->times(stride, gain, bin_of(spectra, bin) + at, bin_of(&masked, bin) + at,
                                 false);
        }
    }
    float *scratch = TAPE_NEW(tape, float, stft_scratch_size(stft));
    for (int channel = 0; channel < spectra->channels; channel++) {
        stft_inverse(stft, channel_view(&masked, channel), scratch,
                     sound + (size_t)channel * samples, samples);
    }
    tape->top = mark;
}

/* A sound above what the model hears takes its cells from all the others. The native transform's
 * hops are the model's, to within a small part of one. */
static void share_treble(const struct inference *inference, int object,
                         const struct channel_spectra *spectra, float *gains) {
    int hops = count_steps(inference->frames) * STEP_HOPS;
    for (int i = 0; i < inference->objects; i++) {
        const float *treble = inference->object[i].treble;
        for (int band = 0; treble && band < TREBLE_BANDS; band++) {
            float *gain = gains + (SUBBANDS + band) * spectra->stride;
            for (int t = 0; t < min_int(hops, spectra->frames); t++) {
                gain[t] += treble[band * hops + t] * ((float)(i == object) - gain[t]);
            }
        }
    }
}

/* Gives [GAIN_ROWS][stride], in the native transform's hops. */
static float *spread_mask(struct tape *tape, const struct stem_maker *maker,
                          const struct inference *inference, int object,
                          const struct channel_spectra *spectra) {
    struct cell_layer layer = {.at = inference->object[object].mask,
                               .columns = TOKEN_CELLS,
                               .steps = count_steps(inference->frames)};
    int stride = spectra->stride,
        last = stft_frames(STFT_SIZE, inference->frames * FRAME_SAMPLES) - 1;
    float *gains = tape_zeros(tape, GAIN_ROWS * stride),
          *hops = TAPE_NEW(tape, float, layer.steps *STEP_HOPS);
    double pace = maker->stft.size / maker->rate * SCENE_RATE / STFT_SIZE;
    for (int subband = 0; subband < SUBBANDS; subband++) {
        get_subband(layer, subband, hops);
        for (int t = 0; t < spectra->frames; t++) {
            gains[subband * stride + t] = hops[min_int((int)(t * pace + 0.5), last)];
        }
    }
    extend_gains(stride, gains);
    share_treble(inference, object, spectra, gains);
    return gains;
}

static void apply_masks(struct tape *tape, const struct stem_maker *maker,
                        const struct inference *inference, const float *input, int samples,
                        float **stem) {
    struct tape_mark mark = tape->top;
    const float *gains[MAX_SLOTS] = {0};
    /* All channels' spectra at once would take more memory than the stems of two objects. */
    for (size_t channel = 0; channel < (size_t)maker->channels; channel++) {
        struct tape_mark before = tape->top;
        struct channel_spectra spectra =
            transform_channels(tape, &maker->stft, input + channel * samples, 1, samples);
        for (int object = 0; object < inference->objects; object++) {
            if (channel == 0) {
                gains[object] = spread_mask(tape, maker, inference, object, &spectra);
                before = tape->top;
            }
            apply_gains(tape, &maker->stft, maker->rate, &spectra, gains[object], samples,
                        stem[object] + channel * samples);
        }
        tape->top = before;
    }
    tape->top = mark;
}

static void resample_audio(struct tape *tape, const struct stem_maker *maker,
                           const struct inference *inference, int object, int samples,
                           float *stem) {
    size_t length = (size_t)inference->frames * FRAME_SAMPLES;
    for (int i = 0; i < maker->heard.count; i++) {
        if (!resample((struct sampled){.value = inference->object[object].audio + i * length,
                                       .count = length,
                                       .rate = SCENE_RATE},
                      (struct sampled){.value = stem + (size_t)maker->heard.channel[i] * samples,
                                       .count = samples,
                                       .rate = maker->rate})) {
            tape_abandon(tape);
        }
    }
}

void make_stems(struct tape *tape, const struct stem_maker *maker,
                const struct inference *inference, const float *input, int samples, float **stem) {
    for (int i = 0; i < inference->objects; i++) {
        const struct inferred_object *object = &inference->object[i];
        stem[i] = object->mask || object->audio
                      ? tape_zeros(tape, (size_t)(maker->channels + 1) * samples)
                      : NULL;
        if (object->audio) {
            resample_audio(tape, maker, inference, i, samples, stem[i]);
        }
    }
    if (inference->objects > 0 && inference->object[0].mask) {
        apply_masks(tape, maker, inference, input, samples, stem);
    }
}
