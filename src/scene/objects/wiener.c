#include "scene/objects/wiener.h"

#include "nn/row_kernels.h"
#include "scene/objects/tuning.h"
#include "scene/objects/wiener_kernels.h"

#include <string.h>

enum { BLOCKS_IN_WINDOW = 16 };

struct stft wiener_stft(struct arena *arena, double rate) {
    return stft_create(arena, 16 * (int)lround(STFT_HOP * rate / SCENE_RATE));
}

static struct spectrum_view part_view(const struct part_spectra *spectra, int part, int channel) {
    return (struct spectrum_view){.at = part_row(spectra, part, channel, 0),
                                  .bin = 1,
                                  .frame = 2 * (ptrdiff_t)spectra->stride,
                                  .imaginary = spectra->stride};
}

static float allowed_share(int count, const float *stem, const float *change) {
    double most = square(WIENER_MOST_CHANGE) * row_kernels()->dot(count, stem, stem),
           wanted = row_kernels()->dot(count, change, change);
    return wanted > most ? (float)sqrt(most / wanted) : 1;
}

/* The long window spreads a sound into the quiet before it, so each short block of the stem changes
 * only by a share of its own level. `filtered` is used up. */
static void adopt(int block, int samples, float *filtered, float *stem) {
    float *change = filtered;
    for (int t = 0; t < samples; t++) {
        change[t] -= stem[t];
    }
    float share = allowed_share(min_int(block, samples), stem, change), from = share;
    for (int at = 0; at < samples; at += block) {
        int count = min_int(block, samples - at), end = at + count;
        float next = allowed_share(min_int(block, samples - end), stem + end, change + end),
              to = fminf(share, next), slope = (to - from) / (float)count;
        for (int t = 0; t < count; t++) {
            stem[at + t] += (from + slope * (float)t) * change[at + t];
        }
        share = next;
        from = to;
    }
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
          *rest = TAPE_NEW(tape, float, s->samples), *filtered = TAPE_NEW(tape, float, s->samples);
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
            stft_inverse(stft, part_view(&spectra, object, i), scratch, filtered, s->samples);
            adopt(stft->size / BLOCKS_IN_WINDOW, s->samples, filtered,
                  s->stem[object] + (size_t)(first + i * step) * s->samples);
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
