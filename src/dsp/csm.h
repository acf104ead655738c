/* Cross-spectral matrices at a set of frequencies. */
#ifndef TYTO_DSP_CSM_H
#define TYTO_DSP_CSM_H

#include "base/arena.h"
#include "base/common.h"
#include "dsp/window.h"

#include <complex.h>
#include <math.h>

struct csm {
    int channels, bins;
    double *frequency;      /* [bins], Hz, rising */
    double complex *matrix; /* [bins][i][j] = E[p_i conj(p_j)]: one-sided mean square per bin */
    double snapshots;       /* blocks averaged; 0 if unknown */
    double block_seconds;   /* 0 if unknown */
    struct lag_loss lag_loss;
    bool stored;     /* by others, who may have subtracted noise until it is indefinite */
    double *padding; /* [bins], or NULL: power on each diagonal that was not measured */
    /* [channels][THIRDS], or NULL: the A-weighted power of the whole transform, whatever the bins.
     */
    double *thirds;
};

static inline double complex *csm_matrix(const struct csm *csm, int bin) {
    return csm->matrix + (size_t)bin * csm->channels * csm->channels;
}

/* Whether the CSM holds every bin of their transform from `first` to `last`. */
static inline bool bins_adjoin(const struct csm *csm, int first, int last) {
    double apart = (csm->frequency[last] - csm->frequency[first]) * csm->block_seconds;
    return fabs(apart - (last - first)) < 0.1;
}

/* The auto-power of one bin, averaged over the channels. */
double csm_mean_power(const struct csm *csm, int bin);

/* The same of `thirds`, or NAN without them. */
double csm_third_power(const struct csm *csm, int third);

/* Multiplies each channel's signal by its factor. */
void csm_scale_channels(struct csm *csm, const double *factor);
/* Multiplies all powers. */
void csm_scale(struct csm *csm, double factor);

/* Copies the rows and columns `kept` of one matrix, each times its gain (NULL for 1). With rising
 * indices, `to` may be `from` or lie before it. */
void matrix_pick(const double complex *from, int size, const int *kept, const double *gain,
                 int count, double complex *to);

/* Keeps the given channels, which must rise. */
void csm_keep_channels(struct csm *csm, const int *kept, int count);

/* Of the bins that are `kept`, or with NULL of all and of the thirds too. Check the arena. */
struct csm csm_copy(struct arena *arena, const struct csm *csm, const bool *kept);

static inline double auto_power(const struct csm *csm, int bin, int channel) {
    return creal(csm_matrix(csm, bin)[channel * (csm->channels + 1)]);
}

/* The cross-spectrum over the root of both auto-powers. */
static inline double complex coherency(const struct csm *csm, int bin, int a, int b) {
    double both = auto_power(csm, bin, a) * auto_power(csm, bin, b);
    return both > 0 ? csm_matrix(csm, bin)[a * csm->channels + b] * (1 / sqrt(both)) : 0;
}

/* The conjugate of the bin's strongest eigenvector, by a few steps of power iteration. */
void strongest_wave(const struct csm *csm, int bin, double complex *wave);

/* 1 if one wave carries the whole bin, and about 1 / n for n equal ones. */
double wave_purity(const struct csm *csm, int bin);

#endif
