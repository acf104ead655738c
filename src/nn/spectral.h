/* The short-time Fourier transform and its inverse as layers. */
#ifndef TYTO_NN_SPECTRAL_H
#define TYTO_NN_SPECTRAL_H

#include "dsp/stft.h"
#include "nn/tape.h"

/* [channels][samples] -> [bins][frames][channels][real, imaginary], with a row per bin and frame */
struct tensor *to_spectrum(struct tape *tape, const struct stft *stft, struct tensor *x);
/* The reverse. */
struct tensor *to_signal(struct tape *tape, const struct stft *stft, struct tensor *x, int samples);

#endif
