/* The hot loops of steering and beamforming.
 *
 * They work on tiles of TILE focus points. A real tile is [rows][TILE] and a complex one
 * [rows][real, imaginary][TILE], with a row per microphone, padded with zeros to a multiple of
 * ROW_BLOCK. */
#ifndef TYTO_BASE_BEAM_KERNELS_H
#define TYTO_BASE_BEAM_KERNELS_H

#include "base/isa.h"
#include "tyto/array.h"

#include <complex.h>

enum { TILE = 16, ROW_BLOCK = 4 };

struct beam_kernels {
    /* out[i] = gain[i] exp(-2 pi j length[i] / wavelength), in double precision. */
    void (*phasors)(int count, const double *length, const double *gain, double wavelength,
                    double complex *out);
    /* The paths from one source in a uniform flow, and their slopes[x, y, z][count]. */
    void (*trace)(int count, const tyto_point *receivers, tyto_point source, tyto_point mach,
                  double *length, double *slopes);
    /* The real tiles of unit vectors towards the points (x, y, 0), in still air. `microphones` is
     * [rows][x, y, z]. */
    void (*aim_tile)(int rows, const float *microphones, const float *x, const float *y,
                     float *length, float *gain);
    /* The phasors, from two real tiles to a complex one. */
    void (*steer_tile)(int rows, const float *length, const float *gain, float wavelength,
                       float *tile);
    /* out = h^H C h for each point h. `lower` is [rows][rows][real, imaginary]: C below the
     * diagonal, half of C on it, and zeros above. */
    void (*hermitian_form)(int rows, const float *lower, const float *tile, float *out);
    /* out = |L h|^2 for each point h, with a lower triangle L that is laid out likewise. */
    void (*triangular_norm)(int rows, const float *lower, const float *tile, float *out);
    /* Adds scale h h^H to the C of hermitian_form, where h is one lane of a complex tile. Within
     * the blocks on the diagonal, it puts half of each entry on either side. */
    void (*add_outer_product)(int rows, float scale, const float *lane, float *lower);
    /* out = |h^H v|^2 - sum of own[m] |h[m]|^2 for each point h. v is [rows][real, imaginary]. */
    void (*rank_one_form)(int rows, const float *v, const float *own, const float *tile,
                          float *out);
};

extern const struct beam_kernels beam_kernels_baseline, beam_kernels_avx2, beam_kernels_avx512;

static inline const struct beam_kernels *beam_kernels(void) {
    return ISA_TABLE(beam_kernels, isa_best());
}

#endif
