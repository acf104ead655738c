/* What the sound field looks like round one peak. */
#ifndef TYTO_MAP_TRANSFORMER_MULTIPOLES_H
#define TYTO_MAP_TRANSFORMER_MULTIPOLES_H

#include "map/transformer/subspace_peaks.h"

enum { MULTIPOLE_FEATURES = 3 * (1 + 3 * 3 + 6 * 6) };

/* Features are logarithms of power ratios, or are squeezed, so that all are of order one. */
static inline float log_feature(double ratio) {
    return 0.4F * logf((float)fmax(ratio, 1e-7));
}

static inline float squeezed(double value) {
    return (float)(value / sqrt(1 + fabs(value)));
}

/* The covariance of the monopole, two dipoles and three quadrupoles at the peak, estimated by
 * Capon's method so that other sources are nulled. A dipole that is coherent with the monopole
 * tells an offset, and one that is not tells a second source. Also writes the peak's
 * steering[microphones], which is 1 at the reference in size. */
void describe_multipoles(const struct observation *seen, tyto_point peak, double *scratch,
                         double complex *steering, float *features);

static inline size_t multipole_scratch_size(int microphones) {
    return (size_t)(6 + 2 * MAX_MODES) * microphones;
}

#endif
