#include "dsp/complex_kernels.h"

#include "base/simd.h"

#include <math.h>

typedef double vdouble __attribute__((vector_size(VECTOR_BYTES)));
typedef float half_vfloat __attribute__((vector_size(VECTOR_BYTES / 2)));

/* A tile of sums fills the registers. */
enum {
    PAIRS = VECTOR_BYTES / 16,
    TALL = VECTOR_BYTES == 64 ? 4 : 2,
    WIDE = 3,
    DOT_SIDE = VECTOR_BYTES == 64 ? 3 : 2,
    OUTER_ROWS = VECTOR_BYTES == 64 ? 8 : 4
};
/* A product over at most this many terms goes by transposed panels, since summing lanes would cost
 * more. */
enum { PANEL_TERMS = 32 };
/* A panel has this many rows, those of one block of registers. */
enum { PANEL_ROWS = TALL * PAIRS };
/* A panel's sums are kept for this many columns at a time. */
enum { PANEL_COLUMNS = 8 * WIDE };
/* Transposing pays only for a product with at least this many columns. */
enum { LEAST_COLUMNS = 5 };

static INLINED vdouble load_pairs(const double complex *from) {
    vdouble value;
    memcpy(&value, from, sizeof value);
    return value;
}

static INLINED vdouble times_j(vdouble z) {
#if VECTOR_BYTES == 64
    return __builtin_shufflevector(z, -z, 9, 0, 11, 2, 13, 4, 15, 6);
#elif VECTOR_BYTES == 32
    return __builtin_shufflevector(z, -z, 5, 0, 7, 2);
#else
    return __builtin_shufflevector(z, -z, 3, 0);
#endif
}

static INLINED void put_entry(const struct complex_product *p, int i, int j, double complex sum) {
    double complex *to = p->c + i + (size_t)j * p->m;
    *to = p->alpha * sum + (p->beta == 0 ? 0 : p->beta * *to);
}

static INLINED void multiply_tile(const struct complex_product *p, bool adjoint_b, int top,
                                  int left, int tall, int wide) {
    vdouble by_real[TALL][WIDE] = {{{0}}}, by_imaginary[TALL][WIDE] = {{{0}}};
    ptrdiff_t down = adjoint_b ? p->n : 1, across = adjoint_b ? 1 : p->k;
    const double complex *a = p->a + top, *b = p->b + left * across;
    for (int k = p->k; k > 0; k--, a += p->m, b += down) {
        UNROLLED for (int j = 0; j < wide; j++) {
            UNROLLED for (int v = 0; v < tall; v++) {
                by_real[v][j] += creal(b[j * across]) * load_pairs(a + v * PAIRS);
                by_imaginary[v][j] += cimag(b[j * across]) * load_pairs(a + v * PAIRS);
            }
        }
    }
    double alpha = p->alpha, beta = p->beta, turn = adjoint_b ? -alpha : alpha;
    double complex *c = p->c + top + (ptrdiff_t)left * p->m;
    int m = p->m;
    UNROLLED for (int j = 0; j < wide; j++, c += m) {
        UNROLLED for (int v = 0; v < tall; v++) {
            vdouble sum = alpha * by_real[v][j] + turn * times_j(by_imaginary[v][j]);
            sum = beta == 0 ? sum : sum + beta * load_pairs(c + v * PAIRS);
            memcpy(c + v * PAIRS, &sum, sizeof sum);
        }
    }
}

static INLINED void multiply_columns(const struct complex_product *p, bool adjoint_b, int left,
                                     int wide) {
    int top = 0;
    for (; top + TALL * PAIRS <= p->m; top += TALL * PAIRS) {
        multiply_tile(p, adjoint_b, top, left, TALL, wide);
    }
    UNROLLED for (int tall = TALL - 1; tall > 0; tall--) {
        if (top + tall * PAIRS <= p->m) {
            multiply_tile(p, adjoint_b, top, left, tall, wide);
            top += tall * PAIRS;
        }
    }
    for (; top < p->m; top++) {
        for (int j = left; j < left + wide; j++) {
            double complex sum = 0;
            for (int k = 0; k < p->k; k++) {
                sum += p->a[top + k * p->m] *
                       (adjoint_b ? conj(p->b[j + k * p->n]) : p->b[k + j * p->k]);
            }
            put_entry(p, top, j, sum);
        }
    }
}

static void multiply(const struct complex_product *p, bool adjoint_b) {
    int left = 0;
    for (; left + WIDE <= p->n; left += WIDE) {
        multiply_columns(p, adjoint_b, left, WIDE);
    }
    if (p->n - left == 2) {
        multiply_columns(p, adjoint_b, left, 2);
    } else if (p->n - left == 1) {
        multiply_columns(p, adjoint_b, left, 1);
    }
}

/* The sum of the first vector's lanes, and j times that of the second's. */
static INLINED double complex sum_lanes(vdouble real, vdouble imaginary) {
#if VECTOR_BYTES == 64
    vdouble both = __builtin_shufflevector(real, imaginary, 0, 8, 2, 10, 4, 12, 6, 14) +
                   __builtin_shufflevector(real, imaginary, 1, 9, 3, 11, 5, 13, 7, 15);
    both += __builtin_shufflevector(both, both, 4, 5, 6, 7, 0, 1, 2, 3);
    both += __builtin_shufflevector(both, both, 2, 3, 0, 1, 6, 7, 4, 5);
#elif VECTOR_BYTES == 32
    vdouble both = __builtin_shufflevector(real, imaginary, 0, 4, 2, 6) +
                   __builtin_shufflevector(real, imaginary, 1, 5, 3, 7);
    both += __builtin_shufflevector(both, both, 2, 3, 0, 1);
#else
    vdouble both = {real[0] + real[1], imaginary[0] + imaginary[1]};
#endif
    return CMPLX(both[0], both[1]);
}

/* Tiles past the edges repeat the last column. */
static void adjoint_tile(const struct complex_product *p, int top, int left) {
    enum { ROWS = DOT_SIDE, COLUMNS = DOT_SIDE };
    vdouble real[ROWS][COLUMNS] = {{{0}}}, imaginary[ROWS][COLUMNS] = {{{0}}};
    const double complex *a[ROWS], *b[COLUMNS];
    UNROLLED for (int i = 0; i < ROWS; i++) {
        a[i] = p->a + (size_t)min_int(top + i, p->m - 1) * p->k;
        b[i] = p->b + (size_t)min_int(left + i, p->n - 1) * p->k;
    }
    int whole = p->k / PAIRS * PAIRS;
    for (int k = 0; k < whole; k += PAIRS) {
        UNROLLED for (int i = 0; i < ROWS; i++) {
            vdouble x = load_pairs(a[i] + k), turned = times_j(x);
            UNROLLED for (int j = 0; j < COLUMNS; j++) {
                real[i][j] += x * load_pairs(b[j] + k);
                imaginary[i][j] += turned * load_pairs(b[j] + k);
            }
        }
    }
    UNROLLED for (int j = 0; j < COLUMNS; j++) {
        UNROLLED for (int i = 0; i < ROWS; i++) {
            double complex sum = sum_lanes(real[i][j], imaginary[i][j]);
            for (int k = whole; k < p->k; k++) {
                sum += conj(a[i][k]) * b[j][k];
            }
            if (top + i < p->m && left + j < p->n) {
                put_entry(p, top + i, left + j, sum);
            }
        }
    }
}

static INLINED void put_conjugate(const double complex *from, double complex *to) {
    double __attribute__((vector_size(sizeof *from))) value, signs = {1, -1};
    memcpy(&value, from, sizeof value);
    value *= signs;
    memcpy(to, &value, sizeof value);
}

static void adjoint_panel(const struct complex_product *p, int top) {
    double complex panel[PANEL_TERMS * PANEL_ROWS], sums[PANEL_ROWS * PANEL_COLUMNS];
    int rows = min_int(PANEL_ROWS, p->m - top), padded = (rows + PAIRS - 1) / PAIRS * PAIRS;
    for (int i = 0; i < padded; i += PAIRS) {
        const double complex *column[PAIRS];
        UNROLLED for (int j = 0; j < PAIRS; j++) {
            column[j] = p->a + (size_t)(top + min_int(i + j, rows - 1)) * p->k;
        }
        for (int k = 0; k < p->k; k++) {
            UNROLLED for (int j = 0; j < PAIRS; j++) {
                put_conjugate(column[j] + k, panel + k * padded + i + j);
            }
        }
    }
    for (int left = 0; left < p->n; left += PANEL_COLUMNS) {
        int columns = min_int(PANEL_COLUMNS, p->n - left);
        multiply(&(struct complex_product){.m = padded,
                                           .n = columns,
                                           .k = p->k,
                                           .alpha = p->alpha,
                                           .a = panel,
                                           .b = p->b + (size_t)left * p->k,
                                           .c = sums},
                 false);
        for (int j = 0; j < columns; j++) {
            double complex *to = p->c + top + (size_t)(left + j) * p->m;
            UNROLLED for (int i = 0; i < PANEL_ROWS && i < rows; i++) {
                to[i] = sums[j * padded + i];
            }
        }
    }
}

static void multiply_adjoint(const struct complex_product *p) {
    if (p->k <= PANEL_TERMS && p->n >= LEAST_COLUMNS && p->beta == 0) {
        for (int top = 0; top < p->m; top += PANEL_ROWS) {
            adjoint_panel(p, top);
        }
        return;
    }
    for (int left = 0; left < p->n; left += DOT_SIDE) {
        for (int top = 0; top < p->m; top += DOT_SIDE) {
            adjoint_tile(p, top, left);
        }
    }
}

static double real_dot(const double complex *a, const double complex *b, int count) {
    vdouble sums = {0};
    int whole = count / PAIRS * PAIRS;
    for (int i = 0; i < whole; i += PAIRS) {
        sums += load_pairs(a + i) * load_pairs(b + i);
    }
    double sum = creal(sum_lanes(sums, sums));
    for (int i = whole; i < count; i++) {
        sum += creal(conj(a[i]) * b[i]);
    }
    return sum;
}

static INLINED void subtract_multiple(int count, double complex factor, const double complex *from,
                                      double complex *to) {
    int whole = count / PAIRS * PAIRS;
    for (int i = 0; i < whole; i += PAIRS) {
        vdouble x = load_pairs(from + i);
        x = load_pairs(to + i) - creal(factor) * x - cimag(factor) * times_j(x);
        memcpy(to + i, &x, sizeof x);
    }
    for (int i = whole; i < count; i++) {
        to[i] -= factor * from[i];
    }
}

/* Gauss-Jordan: at the fit's sizes, LAPACK's calls cost more than their arithmetic. */
static bool invert_positive(int size, double complex *matrix, double *log_determinant) {
    double determinant = 1;
    *log_determinant = 0;
    for (int k = 0; k < size; k++) {
        double complex *pivot_column = matrix + k * size;
        double pivot = creal(pivot_column[k]);
        if (!(pivot > 0)) {
            return false;
        }
        determinant *= pivot;
        if (determinant < 1e-100 || determinant > 1e100 || k == size - 1) {
            *log_determinant += log(determinant);
            determinant = 1;
        }
        for (int i = 0; i < size; i++) {
            pivot_column[i] *= 1 / pivot;
        }
        for (int j = 0; j < size; j++) {
            if (j != k) {
                double complex *column = matrix + j * size, factor = column[k];
                subtract_multiple(size, factor, pivot_column, column);
                column[k] = -factor * (1 / pivot);
            }
        }
        pivot_column[k] = 1 / pivot;
    }
    return true;
}

static INLINED void add_lanes(vfloat value, int count, double *sum) {
    half_vfloat halves[2];
    memcpy(halves, &value, sizeof value);
    for (int half = 0; half < 2 && count >= LANES; half++) {
        vdouble total;
        memcpy(&total, sum + half * LANES / 2, sizeof total);
        total += __builtin_convertvector(halves[half], vdouble);
        memcpy(sum + half * LANES / 2, &total, sizeof total);
    }
    for (int i = 0; i < count && count < LANES; i++) {
        sum[i] += halves[i / (LANES / 2)][i % (LANES / 2)];
    }
}

static void add_outer_products(int channels, int stride, int count, const float *x, double *sum) {
    for (int top = 0; top < channels; top += OUTER_ROWS) {
        for (int left = 0; left < top + OUTER_ROWS && left < channels; left += LANES) {
            vfloat real[OUTER_ROWS] = {{0}}, imaginary[OUTER_ROWS] = {{0}};
            for (const float *at = x; at < x + (size_t)count * 2 * stride; at += 2 * stride) {
                vfloat c = vload(at + left), d = vload(at + stride + left);
                UNROLLED for (int i = 0; i < OUTER_ROWS; i++) {
                    real[i] = real[i] + at[top + i] * c + at[stride + top + i] * d;
                    imaginary[i] = imaginary[i] + at[stride + top + i] * c - at[top + i] * d;
                }
            }
            UNROLLED for (int i = 0; i < OUTER_ROWS; i++) {
                if (top + i < channels) {
                    add_lanes(real[i], channels - left,
                              sum + (size_t)(top + i) * 2 * channels + left);
                    add_lanes(imaginary[i], channels - left,
                              sum + ((size_t)(top + i) * 2 + 1) * channels + left);
                }
            }
        }
    }
}

const struct complex_kernels THIS_TABLE(complex_kernels) = {
    .multiply = multiply,
    .multiply_adjoint = multiply_adjoint,
    .real_dot = real_dot,
    .invert_positive = invert_positive,
    .add_outer_products = add_outer_products,
};
