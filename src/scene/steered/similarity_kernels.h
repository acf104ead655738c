/* How well each cell of one bin fits each object's pattern x x^H over the channels. */
#ifndef TYTO_SCENE_STEERED_SIMILARITY_KERNELS_H
#define TYTO_SCENE_STEERED_SIMILARITY_KERNELS_H

#include "scene/spatial_kernels.h"

/* A pattern has channels^2 terms: for i, j the real part if i <= j, and else the imaginary part.
 * Those off the diagonal are times the root of 2, which keeps the matrix's norm. */
struct bin_comparison {
    int channels, objects, stride;
    const float *unit;    /* [channels][real, imaginary][stride] */
    const float *share;   /* [stride]: what the bin counts for in its sub-band */
    const float *weights; /* [objects][stride] */
    /* A causal model has [objects][lasting, recent][terms + 1] sums, and others have NULL. */
    float *memory;
    const bool *remembers; /* [objects] */
    float *scratch;
    float *similarity; /* [lasting, recent][objects][stride], to add to */
};

static inline size_t comparison_scratch_size(const struct bin_comparison *c) {
    size_t terms = (size_t)c->channels * c->channels, blocks = c->stride / PATTERN_BLOCK + 1;
    return (terms + 2 * (size_t)c->objects) * c->stride + 2 * (blocks + 1) * (terms + 1);
}

struct similarity_kernels {
    /* The scratch must start as zeros. */
    void (*compare)(const struct bin_comparison *comparison);
};

extern const struct similarity_kernels similarity_kernels_baseline, similarity_kernels_avx2,
    similarity_kernels_avx512;

static inline const struct similarity_kernels *similarity_kernels(void) {
    return ISA_TABLE(similarity_kernels, isa_best());
}

#endif
