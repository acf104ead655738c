/* The short-time Fourier transform, with a sine window and half overlap. Frame t is centred on
 * sample t size / 2. The scale keeps energy: each direction is the other's adjoint, if the bins
 * between the first and the last count twice. */
#ifndef TYTO_DSP_STFT_H
#define TYTO_DSP_STFT_H

#include "dsp/fft.h"

/* One transform serves many threads. */
struct stft {
    int size, bins;
    struct fft *fft;
    float *window;
};

/* `size` is even. Check the arena. */
struct stft stft_create(struct arena *arena, int size);

static inline int stft_frames(int size, int samples) {
    return (samples + size / 2 - 1) / (size / 2) + 1;
}

/* The real part of bin f in frame t is at[f bin + t frame], and its imaginary part lies
 * `imaginary` further on. */
struct spectrum_view {
    float *at;
    ptrdiff_t bin, frame, imaginary;
};

/* In floats. The scratch must be aligned as an arena aligns it. */
size_t stft_scratch_size(const struct stft *stft);

void stft_forward(const struct stft *stft, const float *signal, int samples, float *scratch,
                  struct spectrum_view spectrum);
/* The frames whose windows lie wholly within a signal of frames + 1 hops. */
void stft_forward_within(const struct stft *stft, const float *signal, int frames, float *scratch,
                         struct spectrum_view spectrum);
void stft_inverse(const struct stft *stft, struct spectrum_view spectrum, float *scratch,
                  float *signal, int samples);

#endif
