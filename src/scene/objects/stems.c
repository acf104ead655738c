#include "scene/objects/stems.h"

#include "dsp/resample.h"

#include <string.h>

struct stft native_stft(struct arena *arena, double rate) {
    return stft_create(arena, 2 * (int)lround(STFT_HOP * rate / SCENE_RATE));
}

/* Gives [SUBBANDS + 1][stride], in the native transform's hops. */
static float *spread_mask(struct tape *tape, const struct stem_maker *maker,
                          const struct inference *inference, int object,
                          const struct channel_spectra *spectra) {
    struct cell_layer layer = {.at = inference->object[object].mask,
                               .columns = TOKEN_CELLS,
                               .steps = count_steps(inference->frames)};
    int stride = spectra->stride,
        last = stft_frames(STFT_SIZE, inference->frames * FRAME_SAMPLES) - 1;
    float *rows = tape_zeros(tape, (SUBBANDS + 1) * stride),
          *hops = TAPE_NEW(tape, float, layer.steps *STEP_HOPS);
    double pace = maker->stft.size / maker->rate * SCENE_RATE / STFT_SIZE;
    for (int subband = 0; subband < SUBBANDS; subband++) {
        get_subband(layer, subband, hops);
        for (int t = 0; t < spectra->frames; t++) {
            float value = hops[min_int((int)(t * pace + 0.5), last)];
            rows[subband * stride + t] = value;
            rows[SUBBANDS * stride + t] +=
                subband >= SUBBANDS - TOP_SUBBANDS ? value / TOP_SUBBANDS : 0;
        }
    }
    return rows;
}

int subband_of_bin(const struct stft *stft, double rate, int native_bin) {
    int bin = (int)lround(native_bin * rate / stft->size / bin_frequency(1)), subband = 0;
    while (subband < SUBBANDS && first_bin(subband + 1) <= bin) {
        subband++;
    }
    return subband;
}

static void apply_masks(struct tape *tape, const struct stem_maker *maker,
                        const struct inference *inference, const float *input, int samples,
                        float **stem) {
    struct tape_mark mark = tape->top;
    struct channel_spectra spectra =
        transform_channels(tape, &maker->stft, input, maker->channels, samples);
    struct channel_spectra masked = spectra;
    masked.value = TAPE_NEW(tape, float, bin_of(&spectra, spectra.bins) - spectra.value);
    float *scratch = TAPE_NEW(tape, float, stft_scratch_size(&maker->stft));
    int stride = spectra.stride;
    for (int object = 0; object < inference->objects; object++) {
        const float *mask = spread_mask(tape, maker, inference, object, &spectra);
        for (int bin = 0; bin < spectra.bins; bin++) {
            const float *gain = mask + subband_of_bin(&maker->stft, maker->rate, bin) * stride;
            for (int at = 0; at < 2 * maker->channels * stride; at += stride) {
                row_kernels()->times(stride, gain, bin_of(&spectra, bin) + at,
                                     bin_of(&masked, bin) + at, false);
            }
        }
        for (int channel = 0; channel < maker->channels; channel++) {
            stft_inverse(&maker->stft, channel_view(&masked, channel), scratch,
                         stem[object] + (size_t)channel * samples, samples);
        }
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
