/* Complex products. At an array's sizes, BLAS spends as long on packing as on arithmetic. */
#ifndef TYTO_DSP_COMPLEX_KERNELS_H
#define TYTO_DSP_COMPLEX_KERNELS_H

#include "base/common.h"
#include "base/isa.h"

#include <complex.h>

enum { CHANNEL_GROUP = 16 };

/* c[m, n] = alpha a b + beta c, all column-major. */
struct complex_product {
    int m, n, k;
    double alpha, beta;
    const double complex *a, *b;
    double complex *c;
};

struct complex_kernels {
    /* With `adjoint_b`, b is given as its adjoint, [n, k]. */
    void (*multiply)(const struct complex_product *product, bool adjoint_b);
    /* a is given as its adjoint, [k, m]. */
    void (*multiply_adjoint)(const struct complex_product *product);
    /* These two are described in linalg.h. */
    double (*real_dot)(const double complex *a, const double complex *b, int count);
    bool (*invert_positive)(int size, double complex *matrix, double *log_determinant);
    /* Adds each x x^H to sum[channels][real, imaginary][channels], at least up to the diagonal.
     * x is [count][real, imaginary][stride], padded to a multiple of CHANNEL_GROUP. */
    void (*add_outer_products)(int channels, int stride, int count, const float *x, double *sum);
};

extern const struct complex_kernels complex_kernels_baseline, complex_kernels_avx2,
    complex_kernels_avx512;

static inline const struct complex_kernels *complex_kernels(void) {
    return ISA_TABLE(complex_kernels, isa_best());
}

#endif
