/* Cross-spectral matrices at a set of frequencies. */
#ifndef TYTO_DSP_SPECTRA_H
#define TYTO_DSP_SPECTRA_H

#include "base/arena.h"
#include "base/common.h"
#include "dsp/window.h"

#include <complex.h>

struct spectra {
    int channels, bins;
    double *frequency;      /* [bins], Hz, rising */
    double complex *matrix; /* [bins][i][j] = E[p_i conj(p_j)]: one-sided mean square per bin */
    double snapshots;       /* blocks averaged; 0 if unknown */
    double block_seconds;   /* 0 if unknown */
    struct lag_loss lag_loss;
    double *padding; /* [bins], or NULL: power on each diagonal that was not measured */
};

static inline double complex *spectra_matrix(const struct spectra *spectra, int bin) {
    return spectra->matrix + (size_t)bin * spectra->channels * spectra->channels;
}

/* The auto-power of one bin, averaged over the channels. */
double spectra_mean_power(const struct spectra *spectra, int bin);
bool spectra_channel_is_silent(const struct spectra *spectra, int channel);

/* Copies the rows and columns `kept` of one matrix, each times its gain (NULL for 1). With rising
 * indices, `to` may be `from` or lie before it. */
void matrix_pick(const double complex *from, int size, const int *kept, const double *gain,
                 int count, double complex *to);

/* Keeps the given channels, which must rise. */
void spectra_keep_channels(struct spectra *spectra, const int *kept, int count);

/* Check the arena. */
struct spectra spectra_copy(struct arena *arena, const struct spectra *spectra);

#endif
