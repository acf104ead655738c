#include "dsp/stft.h"

#include <math.h>
#include <string.h>

/* This many frames go to and from a view together, since its bins usually lie far apart. */
enum { FRAMES_AT_ONCE = 16 };
/* Each frame begins at a multiple of this many floats, as FFTW's plan needs. */
enum { ALIGNED_FLOATS = 16 };

struct stft stft_create(struct arena *arena, int size) {
    struct stft stft = {.size = size,
                        .bins = size / 2 + 1,
                        .fft = fft_create(arena, size),
                        .window = NEW(arena, float, size)};
    for (int i = 0; stft.window && i < size; i++) {
        stft.window[i] = (float)(sin(PI * i / size) / sqrt(size));
    }
    return stft;
}

static size_t line_of(const struct stft *stft) {
    return round_up(stft->size + 2, ALIGNED_FLOATS);
}

size_t stft_scratch_size(const struct stft *stft) {
    return (FRAMES_AT_ONCE + 1) * line_of(stft);
}

/* The part of a frame's window that lies within the signal. */
static int frame_start(const struct stft *stft, int frame, int samples, int *from, int *to) {
    int start = (frame - 1) * (stft->size / 2);
    *from = max_int(-start, 0);
    *to = min_int(stft->size, samples - start);
    return start;
}

/* Leaves out `skipped` frames at each end. */
static void transform(const struct stft *stft, const float *signal, int samples, int skipped,
                      float *scratch, struct spectrum_view spectrum) {
    size_t line = line_of(stft);
    float *lines = scratch + line;
    for (int first = 0, frames = stft_frames(stft->size, samples) - 2 * skipped; first < frames;
         first += FRAMES_AT_ONCE) {
        int count = min_int(FRAMES_AT_ONCE, frames - first);
        for (int t = 0; t < count; t++) {
            int from, to, start = frame_start(stft, skipped + first + t, samples, &from, &to);
            memset(scratch, 0, stft->size * sizeof(float));
            for (int i = from; i < to; i++) {
                scratch[i] = signal[start + i] * stft->window[i];
            }
            fft_forward(stft->fft, scratch, (float complex *)(lines + t * line));
        }
        for (int f = 0; f < stft->bins; f++) {
            float *at = spectrum.at + f * spectrum.bin + first * spectrum.frame;
            for (int t = 0; t < count; t++, at += spectrum.frame) {
                at[0] = lines[t * line + 2 * f];
                at[spectrum.imaginary] = lines[t * line + 2 * f + 1];
            }
        }
    }
}

void stft_forward(const struct stft *stft, const float *signal, int samples, float *scratch,
                  struct spectrum_view spectrum) {
    transform(stft, signal, samples, 0, scratch, spectrum);
}

void stft_forward_within(const struct stft *stft, const float *signal, int frames, float *scratch,
                         struct spectrum_view spectrum) {
    transform(stft, signal, (frames + 1) * (stft->size / 2), 1, scratch, spectrum);
}

void stft_inverse(const struct stft *stft, struct spectrum_view spectrum, float *scratch,
                  float *signal, int samples) {
    size_t line = line_of(stft);
    float *lines = scratch + line;
    memset(signal, 0, samples * sizeof(float));
    for (int first = 0, frames = stft_frames(stft->size, samples); first < frames;
         first += FRAMES_AT_ONCE) {
        int count = min_int(FRAMES_AT_ONCE, frames - first);
        for (int f = 0; f < stft->bins; f++) {
            const float *at = spectrum.at + f * spectrum.bin + first * spectrum.frame;
            for (int t = 0; t < count; t++, at += spectrum.frame) {
                lines[t * line + 2 * f] = at[0];
                lines[t * line + 2 * f + 1] = at[spectrum.imaginary];
            }
        }
        for (int t = 0; t < count; t++) {
            int from, to, start = frame_start(stft, first + t, samples, &from, &to);
            fft_inverse(stft->fft, (float complex *)(lines + t * line), scratch);
            for (int i = from; i < to; i++) {
                signal[start + i] += scratch[i] * stft->window[i];
            }
        }
    }
}
