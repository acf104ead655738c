/* Real transforms through FFTW. Neither direction is scaled. */
#ifndef TYTO_DSP_FFT_H
#define TYTO_DSP_FFT_H

#include "base/arena.h"

#include <complex.h>

/* One plan serves many threads. Buffers must be aligned as an arena aligns them. */
struct fft;

/* NULL on failure. */
struct fft *fft_create(struct arena *arena, int size);
/* size samples to size / 2 + 1 bins, with exp(-j). */
void fft_forward(const struct fft *fft, float *samples, float complex *bins);
/* Overwrites `bins`. */
void fft_inverse(const struct fft *fft, float complex *bins, float *samples);

#endif
