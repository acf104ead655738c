#include "dsp/lars.h"

#include "base/arena.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* Products in single precision cannot show less than this share of the largest. */
#define ROUNDING 1e-6

/* The active regressors all have the same correlation with the residual, `level`, and the others
 * less. Along `direction` it falls at the same rate for all active ones. */
struct path {
    const struct lars_problem *problem;
    double level;
    float *correlation, *rate; /* [size]: each regressor's, and how fast that falls */
    bool *barred;              /* [size]: It is active, or lies in the span of those that are. */
    int count, capacity;
    int *index, *slot; /* [count]: each active one's number, and its row of `columns` */
    float *columns;    /* [count][size]: of the Gram matrix */
    float *by_slot;    /* [count]: the direction, in the order of those rows */
    double *factor;    /* [capacity][capacity]: R, where R^T R is their own Gram matrix */
    double *reduced;   /* [count]: R^-T times ones */
    double *direction; /* [count] */
};

static void solve_triangle(const struct path *p, enum CBLAS_TRANSPOSE transpose, double *vector) {
    cblas_dtrsv(CblasRowMajor, CblasUpper, transpose, CblasNonUnit, p->count, p->factor,
                p->capacity, vector, 1);
}

static float *column_in(const struct path *p, int slot) {
    return p->columns + (size_t)slot * p->problem->size;
}

/* False if the caller stops the work. */
static bool take_in(struct path *p, int index) {
    int count = p->count;
    float *column = column_in(p, count);
    if (!p->problem->gram_column(p->problem->user, index, column)) {
        return false;
    }
    double *products = p->direction;
    for (int k = 0; k < count; k++) {
        products[k] = column[p->index[k]];
    }
    solve_triangle(p, CblasTrans, products);
    double pivot = column[index] - cblas_ddot(count, products, 1, products, 1);
    p->barred[index] = true;
    if (pivot > ROUNDING) {
        cblas_dcopy(count, products, 1, p->factor + count, p->capacity);
        p->factor[count * p->capacity + count] = sqrt(pivot);
        p->reduced[count] = (1 - cblas_ddot(count, products, 1, p->reduced, 1)) / sqrt(pivot);
        p->index[count] = index;
        p->slot[count] = count;
        p->count++;
    }
    return true;
}

/* Givens rotations make R a triangle again. */
static void drop(struct path *p, int gone) {
    int count = --p->count, stride = p->capacity, hole = p->slot[gone];
    p->barred[p->index[gone]] = false;
    memmove(column_in(p, hole), column_in(p, count), p->problem->size * sizeof(float));
    memmove(p->index + gone, p->index + gone + 1, (count - gone) * sizeof(int));
    memmove(p->slot + gone, p->slot + gone + 1, (count - gone) * sizeof(int));
    for (int row = 0; row <= count; row++) {
        if (row < count && p->slot[row] == count) {
            p->slot[row] = hole;
        }
        int first = max_int(gone, row - 1);
        double *at = p->factor + row * stride + first;
        memmove(at, at + 1, (count - first) * sizeof *at);
    }
    for (int row = gone; row < count; row++) {
        double *upper = p->factor + row * stride + row, *lower = upper + stride;
        double length = sqrt(square(*upper) + square(*lower)), cosine = *upper / length,
               sine = *lower / length;
        cblas_drot(count - row, upper, 1, lower, 1, cosine, sine);
        cblas_drot(1, p->reduced + row, 1, p->reduced + row + 1, 1, cosine, sine);
    }
}

static void find_direction(const struct path *p) {
    memcpy(p->direction, p->reduced, p->count * sizeof(double));
    solve_triangle(p, CblasNoTrans, p->direction);
    for (int k = 0; k < p->count; k++) {
        p->by_slot[p->slot[k]] = (float)p->direction[k];
    }
    int size = p->problem->size;
    cblas_sgemv(CblasColMajor, CblasNoTrans, size, p->count, 1, p->columns, size, p->by_slot, 1, 0,
                p->rate, 1);
}

/* Goes on until a regressor catches up, a weight reaches zero or the level does. Gives that
 * regressor in the first case, and otherwise -1. */
static int advance(struct path *p, double *weights) {
    find_direction(p);
    double length = p->level;
    int entering = -1, leaving = -1;
    for (int i = 0; i < p->problem->size; i++) {
        double gap = p->level - p->correlation[i], closing = 1 - p->rate[i];
        if (gap < length * closing && closing > 0 && !p->barred[i]) {
            length = gap > 0 ? gap / closing : 0;
            entering = i;
        }
    }
    for (int k = 0; k < p->count; k++) {
        if (weights[p->index[k]] + length * p->direction[k] < 0) {
            length = -weights[p->index[k]] / p->direction[k];
            leaving = k;
        }
    }
    for (int k = 0; k < p->count; k++) {
        weights[p->index[k]] = fmax(weights[p->index[k]] + length * p->direction[k], 0);
    }
    cblas_saxpy(p->problem->size, (float)-length, p->rate, 1, p->correlation, 1);
    p->level -= length;
    if (leaving < 0) {
        return entering;
    }
    weights[p->index[leaving]] = 0;
    drop(p, leaving);
    return -1;
}

bool positive_lars(const struct lars_problem *problem, double *weights) {
    struct arena arena = {0};
    int size = problem->size, most = min_int(problem->steps, size), entering = 0;
    struct path p = {.problem = problem,
                     .correlation = COPY(&arena, problem->with_data, size),
                     .rate = NEW(&arena, float, size),
                     .barred = NEW(&arena, bool, size),
                     .capacity = most,
                     .index = NEW(&arena, int, most),
                     .slot = NEW(&arena, int, most),
                     .columns = NEW(&arena, float, (size_t)most *size),
                     .by_slot = NEW(&arena, float, most),
                     .factor = NEW(&arena, double, (size_t)most *most),
                     .reduced = NEW(&arena, double, most),
                     .direction = NEW(&arena, double, most)};
    bool allocated = !arena.failed;
    for (int i = 0; i < size; i++) {
        if (problem->with_data[i] > p.level) {
            p.level = problem->with_data[i];
            entering = i;
        }
    }
    double least = ROUNDING * p.level;
    for (int step = 0; allocated && step < problem->steps && p.level > least; step++) {
        if (entering >= 0 && !take_in(&p, entering)) {
            break;
        }
        entering = advance(&p, weights);
    }
    arena_release(&arena);
    return allocated;
}
