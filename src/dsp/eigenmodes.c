#include "dsp/eigenmodes.h"

#include "base/random.h"
#include "dsp/linalg.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

/* An eigenvalue below this share of the mean one is rounding, and counts as zero. */
#define ROUNDING 1e-5

static double length_of(int size, const double complex *vector) {
    return sqrt(cblas_ddot(2 * size, (const double *)vector, 1, (const double *)vector, 1));
}

/* Takes the first `count` basis vectors out of the next, and returns its part along the last. */
static double orthogonalise(int size, int count, double complex *basis) {
    const double complex one = 1, minus_one = -1, zero = 0;
    double complex along[LANCZOS_STEPS], *next = basis + count * size;
    cblas_zgemv(CblasColMajor, CblasConjTrans, size, count, &one, basis, size, next, 1, &zero,
                along, 1);
    cblas_zgemv(CblasColMajor, CblasNoTrans, size, count, &minus_one, basis, size, along, 1, &one,
                next, 1);
    return creal(along[count - 1]);
}

static void start_afresh(int size, int count, double complex *basis) {
    struct random random = random_create(0, count);
    for (int i = 0; i < size; i++) {
        basis[count * size + i] =
            random_uniform(&random, -1, 1) + I * random_uniform(&random, -1, 1);
    }
    if (count > 0) {
        orthogonalise(size, count, basis);
    }
}

static void tridiagonalise(int size, int steps, const double complex *matrix, double trace,
                           double complex *basis, double *diagonal, double *beside) {
    const double complex one = 1, zero = 0;
    start_afresh(size, 0, basis);
    for (int step = 0; step < steps; step++) {
        double complex *vector = basis + step * size, *next = vector + size;
        cblas_zdscal(size, 1 / length_of(size, vector), vector, 1);
        cblas_zgemv(CblasRowMajor, CblasNoTrans, size, size, &one, matrix, size, vector, 1, &zero,
                    next, 1);
        /* The recurrence removes the large parts, so that one pass leaves only rounding. */
        diagonal[step] = cblas_ddot(2 * size, (double *)vector, 1, (double *)next, 1);
        cblas_daxpy(2 * size, -diagonal[step], (double *)vector, 1, (double *)next, 1);
        if (step > 0) {
            cblas_daxpy(2 * size, -beside[step - 1], (double *)(vector - size), 1, (double *)next,
                        1);
        }
        diagonal[step] += orthogonalise(size, step + 1, basis);
        beside[step] = length_of(size, next);
        if (beside[step] < 1e-10 * trace) {
            beside[step] = 0;
            start_afresh(size, step + 1, basis);
        }
    }
}

bool find_eigenmodes(int size, const double complex *matrix, double complex *scratch,
                     struct eigenmodes *modes) {
    int steps = min_int(LANCZOS_STEPS, size);
    double sum = 0, sum_of_squares = square(length_of(size * size, matrix));
    for (int i = 0; i < size; i++) {
        sum += creal(matrix[i * size + i]);
    }
    double zero = ROUNDING * sum / size, diagonal[LANCZOS_STEPS], beside[LANCZOS_STEPS];
    double rotation[LANCZOS_STEPS * LANCZOS_STEPS], work[2 * LANCZOS_STEPS];
    tridiagonalise(size, steps, matrix, sum, scratch, diagonal, beside);
    if (LAPACKE_dsteqr_work(LAPACK_COL_MAJOR, 'I', steps, diagonal, beside, rotation, steps,
                            work) != 0) {
        return false;
    }
    *modes = (struct eigenmodes){.size = size,
                                 .count = min_int(MAX_MODES, size),
                                 .vector = scratch + (LANCZOS_STEPS + 1) * size};
    for (int j = 0; j < modes->count; j++) {
        modes->value[j] = diagonal[steps - 1 - j];
        sum -= modes->value[j];
        sum_of_squares -= square(modes->value[j]);
        cblas_dgemv(CblasColMajor, CblasNoTrans, 2 * size, steps, 1, (double *)scratch, 2 * size,
                    rotation + (steps - 1 - j) * steps, 1, 0, (double *)(modes->vector + j * size),
                    1);
    }
    sum = fmax(sum, zero * (size - modes->count));
    modes->signal =
        signal_rank_of_largest(modes->value, modes->count, size, sum, sum_of_squares, zero);
    return true;
}
