/* One frequency bin, scaled and whitened so that all that is no point source is white.
 *
 * That rest is each microphone's own noise, and a diffuse field with the coherence sinc(kd).
 *
 * BLAS reads a row-major Hermitian matrix as its conjugate. The fit therefore conjugates its
 * steering vectors, and every matrix that it forms is the true one when read by rows. */
#ifndef TYTO_MAP_FIT_BIN_H
#define TYTO_MAP_FIT_BIN_H

#include "map/task.h"

/* This share of a bin's mean power on the diagonal keeps noise-free data invertible. */
#define DIAGONAL_LOAD 1e-5

struct fit_bin {
    int index;              /* in the CSM */
    double wavelength;      /* of its sound, which beside a tone is not that of its centre */
    double *weight;         /* [M]: below 1 for a noisy microphone, which evens the noise */
    double diffuse;         /* that field's share of the rest */
    double complex *filter; /* [M, M]: whitens the weighted rest, if `diffuse` is positive */
    double complex *matrix; /* C: weighted, whitened, divided by `scale`, and loaded */
    double scale;
    double padding; /* on the diagonal, which lifts negative eigenvalues to zero */
};

/* Complex values that the functions below may overwrite, but for the last matrix. */
static inline size_t bin_scratch_size(int microphones) {
    return (size_t)6 * microphones * microphones;
}

/* A tone fills this many bins of a Hann window's transform, and leaks little beyond as many. */
enum { LOBE_BINS = 3 };

/* Whether a bin of the CSM stands above those round it, or those are unknown. */
bool stands_out(const struct csm *csm, int index);

/* Check the arena. */
struct fit_bin bin_create(struct arena *arena, int microphones);

/* Both leave the bin without a diffuse field. NULL stands for even weights. */
void bin_load(const struct map_task *task, int index, const double *weight, struct fit_bin *bin);
void bin_set_weights(const struct map_task *task, const double *weight, struct fit_bin *bin);

/* Writes the power that the weighted steering vectors[M, count] leave at each microphone, and gives
 * the number of independent waves in that; 0 if it is unknown. */
double bin_measure_microphones(const struct map_task *task, const double complex *vectors,
                               int count, double complex *scratch, const struct fit_bin *bin,
                               double *left);

/* Writes a diffuse field's weighted coherence, with a mean diagonal of 1. Returns the sum of the
 * squares off the diagonal, per microphone. */
double diffuse_coherence(const struct sound_field *field, const double *spacing,
                         const struct fit_bin *bin, double complex *coherence);

/* Measures the diffuse share in what the weighted steering vectors[M, count] leave, and whitens the
 * bin for it. `spacing` holds the distances between all microphones. */
void bin_fit_diffuse_field(const struct map_task *task, const double *spacing,
                           const double complex *vectors, int count, double complex *scratch,
                           struct fit_bin *bin);

#endif
