/* Dense linear algebra. Complex matrices are column-major, as BLAS has them. */
#ifndef TYTO_DSP_LINALG_H
#define TYTO_DSP_LINALG_H

#include "base/common.h"

#include <complex.h>

static inline double norm2(double complex z) {
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

/* The real part of a^H b. */
double real_dot(const double complex *a, const double complex *b, int count);

static inline double real_trace(const double complex *matrix, int size) {
    double sum = 0;
    for (int i = 0; i < size; i++) {
        sum += creal(matrix[i * size + i]);
    }
    return sum;
}

enum operand { AS_IS, ADJOINT };

/* c[m, n] = alpha op(a) op(b) + beta c, with k the inner size. No matrix is padded, and only one
 * may be ADJOINT. */
void multiply(enum operand op_a, enum operand op_b, int m, int n, int k, double alpha,
              const double complex *a, const double complex *b, double beta, double complex *c);

/* Writes factor[size, columns] times its adjoint, row-major. */
void outer_product_by_rows(int size, int columns, const double complex *factor,
                           double complex *product);

/* Inverts a positive definite matrix in place and gives the logarithm of its determinant. */
bool invert_positive(int size, double complex *matrix, double *log_determinant);

/* Replaces a real positive definite matrix L L^T by L^-1. */
bool invert_cholesky_factor(int size, double *matrix);

/* Replaces the lower triangle of a row-major matrix L L^H by L. False unless it is positive
 * definite. */
bool factor_positive(int size, double complex *matrix);
/* Replaces that L by its inverse. */
void invert_lower_triangle(int size, double complex *matrix);

/* Writes the `count` largest eigenvalues of a row-major matrix, falling, and their unit
 * vectors[count][size]. It destroys the matrix. False if memory runs out. */
bool largest_eigenpairs(int size, double complex *matrix, int count, double *values,
                        double complex *vectors);

/* Writes the eigenvalues, largest first, and destroys the matrix. */
bool hermitian_eigenvalues(int size, double complex *matrix, double *values);

/* result = (matrix + load I)^power, for a real matrix of at most 64 rows that is symmetric and
 * not indefinite. Also writes its eigenvalues, and destroys it. */
void symmetric_power(int size, double *matrix, double load, double power, double *values,
                     float *result);

/* Gaussian elimination of the first `count` unknowns of a real symmetric system, of which only
 * the upper triangle of the row-major matrix is used. What remains of the matrix and the right
 * side is the Schur complement. False unless that part is positive definite. */
bool eliminate(int size, int count, double *matrix, double *right);
/* Given the later unknowns in right[count..size), replaces the first ones by their solution. */
void back_substitute(int size, int count, const double *matrix, double *right);
/* Solves for another right side, once all unknowns are eliminated. */
void solve_eliminated(int size, const double *eliminated, double *right);
/* A diagonal entry of the inverse, once all unknowns are eliminated. `scratch` holds a row. */
double inverse_entry(int size, const double *eliminated, int index, double *scratch);

#endif
