/* The hot loops on multichannel spectra. One bin is [channels][real, imaginary][frames], with the
 * frames padded to a multiple of FRAME_BLOCK, or to SHORT_STRIDE, which is then one block. */
#ifndef TYTO_SCENE_SPATIAL_KERNELS_H
#define TYTO_SCENE_SPATIAL_KERNELS_H

#include "base/common.h"
#include "base/isa.h"

enum { FRAME_BLOCK = 64, PATTERN_BLOCK = 32, SHORT_STRIDE = 16, MAX_VOTE_DIRECTIONS = 512 };

struct spatial_kernels {
    /* sum += a b, for interleaved complex values. */
    void (*filter)(int count, const float *a, const float *b, float *sum);
    /* power = the sum of the squares of `rows` rows. */
    void (*power)(int rows, int frames, const float *x, float *power);
    /* Scales each frame to unit length, given its power. */
    void (*to_unit)(int rows, int frames, const float *power, float *x);
    /* Of the listed steering vectors, each [channels][real, imaginary], the one with the largest
     * |a^H x|^2 in each frame, and that value. */
    void (*vote)(int channels, int frames, const float *x, const float *steering, const int *listed,
                 int count, int *best, float *fit);
    /* |a^H b|^2 in each frame, for two bins. `frames` is the rows' stride. A count below
     * SHORT_STRIDE may be raised to it. */
    void (*likeness)(int channels, int frames, int count, const float *a, const float *b,
                     float *out);
    /* fit = 1 - (1 - fit)^exponent */
    void (*calibrate)(int count, float exponent, float *fit);
    /* out = log(x + floor) */
    void (*logarithm)(int count, const float *x, float floor, float *out);
};

extern const struct spatial_kernels spatial_kernels_baseline, spatial_kernels_avx2,
    spatial_kernels_avx512;

static inline const struct spatial_kernels *spatial_kernels(void) {
    return ISA_TABLE(spatial_kernels, isa_best());
}

#endif
