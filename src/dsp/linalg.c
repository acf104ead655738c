#include "dsp/linalg.h"

#include "base/arena.h"
#include "dsp/complex_kernels.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <omp.h>
#include <string.h>

void multiply(enum operand op_a, enum operand op_b, int m, int n, int k, double alpha,
              const double complex *a, const double complex *b, double beta, double complex *c) {
    struct complex_product product = {
        .m = m, .n = n, .k = k, .alpha = alpha, .beta = beta, .a = a, .b = b, .c = c};
    if (op_a == ADJOINT) {
        complex_kernels()->multiply_adjoint(&product);
    } else {
        complex_kernels()->multiply(&product, op_b == ADJOINT);
    }
}

void outer_product_by_rows(int size, int columns, const double complex *factor,
                           double complex *product) {
    cblas_zherk(CblasColMajor, CblasLower, CblasNoTrans, size, columns, 1, factor, size, 0, product,
                size);
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < i; j++) {
            product[i * size + j] = product[j * size + i];
            product[j * size + i] = conj(product[j * size + i]);
        }
    }
}

double real_dot(const double complex *a, const double complex *b, int count) {
    return complex_kernels()->real_dot(a, b, count);
}

bool invert_positive(int size, double complex *matrix, double *log_determinant) {
    return complex_kernels()->invert_positive(size, matrix, log_determinant);
}

bool invert_cholesky_factor(int size, double *matrix) {
    for (int column = 1; column < size; column++) {
        memset(matrix + column * size, 0, column * sizeof *matrix);
    }
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', size, matrix, size) == 0 &&
           LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', size, matrix, size) == 0;
}

/* LAPACK's upper triangle is the lower one of a row-major matrix. */
bool factor_positive(int size, double complex *matrix) {
    return LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, 'U', size, matrix, size) == 0;
}

void invert_lower_triangle(int size, double complex *matrix) {
    LAPACKE_ztrtri_work(LAPACK_COL_MAJOR, 'U', 'N', size, matrix, size);
}

bool largest_eigenpairs(int size, double complex *matrix, int count, double *values,
                        double complex *vectors) {
    struct arena arena = {0};
    double complex *found = NEW(&arena, double complex, size *size);
    double rising[MAX_CHANNELS];
    lapack_int support[2 * MAX_CHANNELS], given = 0;
    bool solved = found && LAPACKE_zheevr(LAPACK_COL_MAJOR, 'V', 'I', 'L', size, matrix, size, 0, 0,
                                          size - count + 1, size, 0, &given, rising, found, size,
                                          support) == 0;
    /* LAPACK has seen the transpose, whose vectors are the conjugates. */
    for (int k = 0; solved && k < count; k++) {
        values[k] = rising[count - 1 - k];
        for (int i = 0; i < size; i++) {
            vectors[k * size + i] = conj(found[(count - 1 - k) * size + i]);
        }
    }
    arena_release(&arena);
    return solved;
}

bool hermitian_eigenvalues(int size, double complex *matrix, double *values) {
    double complex work[2 * MAX_CHANNELS];
    double real_work[3 * MAX_CHANNELS];
    if (size > 0 && LAPACKE_zheev_work(LAPACK_COL_MAJOR, 'N', 'L', size, matrix, size, values, work,
                                       2 * size, real_work) != 0) {
        return false;
    }
    for (int low = 0, high = size - 1; low < high; low++, high--) {
        double smaller = values[low];
        values[low] = values[high];
        values[high] = smaller;
    }
    return true;
}

void symmetric_power(int size, double *matrix, double load, double power, double *values,
                     float *result) {
    double work[3 * 64], scale[64];
    /* Outside a parallel loop, OpenBLAS would wake every core for this tiny matrix. */
    int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'L', size, matrix, size, values, work, 3 * size);
    omp_set_num_threads(threads);
    for (int k = 0; k < size; k++) {
        values[k] = fmax(values[k], 0);
        scale[k] = pow(values[k] + load, power);
    }
    for (int i = 0; i < size * size; i++) {
        double sum = 0;
        for (int k = 0; k < size; k++) {
            sum += scale[k] * matrix[k * size + i / size] * matrix[k * size + i % size];
        }
        result[i] = (float)sum;
    }
}

bool eliminate(int size, int count, double *matrix, double *right) {
    for (int k = 0; k < count; k++) {
        const double *pivot_row = matrix + k * size;
        if (!(pivot_row[k] > 0)) {
            return false;
        }
        for (int i = k + 1; i < size; i++) {
            double factor = pivot_row[i] / pivot_row[k], *row = matrix + i * size;
            for (int j = i; j < size; j++) {
                row[j] -= factor * pivot_row[j];
            }
            right[i] -= factor * right[k];
        }
    }
    return true;
}

void back_substitute(int size, int count, const double *matrix, double *right) {
    for (int k = count - 1; k >= 0; k--) {
        const double *row = matrix + k * size;
        for (int j = k + 1; j < size; j++) {
            right[k] -= row[j] * right[j];
        }
        right[k] /= row[k];
    }
}

void solve_eliminated(int size, const double *eliminated, double *right) {
    for (int k = 0; k < size; k++) {
        double share = right[k] / eliminated[k * size + k];
        for (int i = k + 1; i < size; i++) {
            right[i] -= share * eliminated[k * size + i];
        }
    }
    back_substitute(size, size, eliminated, right);
}

/* The matrix is U in U^T D^-1 U, with D its diagonal. */
double inverse_entry(int size, const double *eliminated, int index, double *scratch) {
    memset(scratch, 0, size * sizeof *scratch);
    scratch[index] = 1;
    double sum = 0;
    for (int k = index; k < size; k++) {
        double share = scratch[k] / eliminated[k * size + k];
        sum += scratch[k] * share;
        for (int i = k + 1; i < size; i++) {
            scratch[i] -= share * eliminated[k * size + i];
        }
    }
    return sum;
}
