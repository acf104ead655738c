#include "scene/objects/wiener.h"

#include "scene/objects/wiener_kernels.h"

#include <string.h>

struct stft wiener_stft(struct arena *arena, double rate) {
    return stft_create(arena, 16 * (int)lround(STFT_HOP * rate / SCENE_RATE));
}

static struct spectrum_view part_view(const struct part_spectra *spectra, int part, int channel) {
    return (struct spectrum_view){.at = part_row(spectra, part, channel, 0),
                                  .bin = 1,
                                  .frame = 2 * (ptrdiff_t)spectra->stride,
                                  .imaginary = spectra->stride};
}

/* The channels first, first + step, ... */
static void filter_group(struct tape *tape, const struct stft *stft, const struct separation *s,
                         int first, int step) {
    struct tape_mark mark = tape->top;
    struct part_spectra spectra = {.parts = s->objects + 1,
                                   .channels = (s->channels - first + step - 1) / step,
                                   .frames = stft_frames(stft->size, s->samples),
                                   .stride = (int)round_up(stft->bins, WIENER_BIN_BLOCK)};
    spectra.value = tape_zeros(tape, (size_t)spectra.parts * spectra.channels * spectra.frames * 2 *
                                         spectra.stride);
    float *scratch = TAPE_NEW(tape, float, stft_scratch_size(stft)),
          *rest = TAPE_NEW(tape, float, s->samples);
    for (int i = 0; i < spectra.channels; i++) {
        size_t start = (size_t)(first + i * step) * s->samples;
        memcpy(rest, s->mixture + start, s->samples * sizeof *rest);
        for (int object = 0; object < s->objects; object++) {
            const float *stem = s->stem[object] + start;
            for (int t = 0; t < s->samples; t++) {
                rest[t] -= stem[t];
            }
            stft_forward(stft, stem, s->samples, scratch, part_view(&spectra, object, i));
        }
        stft_forward(stft, rest, s->samples, scratch, part_view(&spectra, s->objects, i));
    }
    wiener_kernels()->share_out(&spectra);
    for (int i = 0; i < spectra.channels; i++) {
        for (int object = 0; object < s->objects; object++) {
            stft_inverse(stft, part_view(&spectra, object, i), scratch,
                         s->stem[object] + (size_t)(first + i * step) * s->samples, s->samples);
        }
    }
    tape->top = mark;
}

/* A chunk has too few frames for the patterns of many channels. Interleaved groups each span the
 * array. */
void wiener_filter(struct tape *tape, const struct stft *stft,
                   const struct separation *separation) {
    int groups = (separation->channels + WIENER_CHANNELS - 1) / WIENER_CHANNELS;
    for (int group = 0; group < groups; group++) {
        filter_group(tape, stft, separation, group, groups);
    }
}
