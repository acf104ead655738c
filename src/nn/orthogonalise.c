#include "nn/orthogonalise.h"

#include "nn/bfloat16.h"
#include "nn/row_kernels.h"

#include <math.h>
#include <string.h>

/* An iteration takes each singular value s to LINEAR s + CUBIC s^3 + QUINTIC s^5. These are Muon's
 * coefficients, which raise small values quickly. */
#define LINEAR 3.4445F
/* This is the coefficient of s^3 in Muon's Newton-Schulz iteration. */
#define CUBIC (-4.775F)
/* This is the coefficient of s^5 in Muon's Newton-Schulz iteration. */
#define QUINTIC 2.0315F
/* Muon takes this many iterations, which bring most singular values near 1. */
enum { ITERATIONS = 5 };
/* A symmetric product is formed in strips of this many columns, which spares half of the work. */
enum { STRIP = 32 };

/* Multiplies strips of columns down to the diagonal, and mirrors the rest. */
static void symmetric_product(bool bfloat16, int n, int depth, struct matrix a, struct matrix b,
                              float *out) {
    for (int left = 0; left < n; left += STRIP, b.at += STRIP * b.across) {
        int right = min_int(left + STRIP, n);
        mixed_product_into(bfloat16, right, right - left, depth, a, b, out + left, n, false);
        for (int i = left; i < right; i++) {
            for (int j = 0; j < left; j++) {
                out[i * n + j] = out[j * n + i];
            }
        }
    }
}

static void newton_schulz(bool bfloat16, int rows, int columns, float *x, float *scratch) {
    size_t size = (size_t)rows * columns;
    int n = min_int(rows, columns);
    float *next = scratch, *gram = next + size, *factor = gram + size;
    float scale = 1 / (sqrtf(row_kernels()->dot(size, x, x)) + 1e-20F);
    for (size_t i = 0; i < size; i++) {
        x[i] *= scale;
    }
    struct matrix plain = by_rows(x, columns), turned = transposed(x, columns);
    bool wide = rows <= columns;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        symmetric_product(bfloat16, n, max_int(rows, columns), wide ? plain : turned,
                          wide ? turned : plain, gram);
        symmetric_product(bfloat16, n, n, by_rows(gram, n), by_rows(gram, n), factor);
        for (int i = 0; i < n * n; i++) {
            factor[i] = CUBIC * gram[i] + QUINTIC * factor[i];
        }
        for (int i = 0; i < n; i++) {
            factor[i * n + i] += LINEAR;
        }
        mixed_product_into(bfloat16, rows, columns, n, wide ? by_rows(factor, n) : plain,
                           wide ? plain : by_rows(factor, n), next, columns, false);
        memcpy(x, next, size * sizeof(float));
    }
}

void orthogonalise(int rows, int columns, float *x, float *scratch) {
    newton_schulz(false, rows, columns, x, scratch);
}

void orthogonalise_bfloat16(int rows, int columns, float *x, float *scratch) {
    newton_schulz(true, rows, columns, x, scratch);
}
