#include "map/transformer/subspace_peaks.h"

#include "base/beam_kernels.h"
#include "map/transformer/tuning.h"
#include "nn/matrix_kernels.h"

enum { FEWEST_STEPS = 19, ZOOM_SIDE = 4, ZOOMS = 2 };

_Static_assert(ZOOM_SIDE *ZOOM_SIDE == TILE, "a zoom is one tile");

/* Complex vectors of the subspace are [rank][real, imaginary]. */
struct scan {
    int microphones, rank;
    float wavelength;
    float *position; /* [microphones][x, y, z], from the centre of the region */
    float *adjoint;  /* [2 rank][2 microphones]: the modes' adjoint as a real matrix */
    float *length, *gain, *steering;
    int taken;
    float directions[2 * MAX_MODES][2 * MAX_MODES]; /* the adjoint of those taken out, likewise */
};

struct points {
    int count; /* whole tiles */
    float *x, *y;
    float *part;   /* [2 rank][count]: each steering vector's part in the subspace */
    float *inside; /* its squared length, less what the earlier peaks explain */
    float *weight; /* one over the squared length of the part outside */
    float *along;  /* [2 rank][count] */
};

static void put_adjoint(float *rows, int stride, int column, double complex value) {
    rows[2 * column] = rows[stride + 2 * column + 1] = (float)creal(value);
    rows[2 * column + 1] = (float)cimag(value);
    rows[stride + 2 * column] = -(float)cimag(value);
}

static void scan_create(struct tape *tape, const struct observation *seen, struct scan *scan) {
    int m = seen->array->count, rank = peak_count(seen);
    scan->microphones = m;
    scan->rank = rank;
    scan->taken = 0;
    scan->wavelength = (float)(1 / seen->he);
    scan->position = TAPE_NEW(tape, float, 3 * m);
    scan->adjoint = TAPE_NEW(tape, float, 4 * rank * m);
    scan->length = TAPE_NEW(tape, float, m *TILE);
    scan->gain = TAPE_NEW(tape, float, m *TILE);
    scan->steering = TAPE_NEW(tape, float, 2 * m * TILE);
    for (int i = 0; i < m; i++) {
        tyto_point offset = point_minus(seen->array->position[i], seen->domain->centre);
        scan->position[3 * i] = (float)offset.x;
        scan->position[3 * i + 1] = (float)offset.y;
        scan->position[3 * i + 2] = (float)offset.z;
        for (int j = 0; j < rank; j++) {
            put_adjoint(scan->adjoint + 4 * j * m, 2 * m, i, seen->modes.vector[j * m + i]);
        }
    }
}

static struct points points_create(struct tape *tape, const struct scan *scan, int count) {
    size_t padded = round_up(count, TILE), parts = padded * 2 * scan->rank;
    float *block = TAPE_NEW(tape, float, 4 * padded + 2 * parts);
    return (struct points){.count = (int)padded,
                           .x = block,
                           .y = block + padded,
                           .part = block + 4 * padded,
                           .inside = block + 2 * padded,
                           .weight = block + 3 * padded,
                           .along = block + 4 * padded + parts};
}

/* sum += sign times the squares of all rows */
static void add_squares(int rows, int count, const float *values, float sign, float *sum) {
    for (int row = 0; row < rows; row++, values += count) {
#pragma omp simd
        for (int i = 0; i < count; i++) {
            sum[i] += sign * values[i] * values[i];
        }
    }
}

static void take_out(const struct scan *scan, int first, const struct points *points) {
    int rows = 2 * (scan->taken - first);
    product_into(rows, points->count, 2 * scan->rank,
                 by_rows(scan->directions[2 * first], 2 * MAX_MODES),
                 by_rows(points->part, points->count), points->along, points->count, false);
    add_squares(rows, points->count, points->along, -1, points->inside);
}

static void project(const struct scan *scan, const struct points *points) {
    int m = scan->microphones;
    for (int first = 0; first < points->count; first += TILE) {
        beam_kernels()->aim_tile(m, scan->position, points->x + first, points->y + first,
                                 scan->length, scan->gain);
        beam_kernels()->steer_tile(m, scan->length, scan->gain, scan->wavelength, scan->steering);
        product_into(2 * scan->rank, TILE, 2 * m, by_rows(scan->adjoint, 2 * (ptrdiff_t)m),
                     by_rows(scan->steering, TILE), points->part + first, points->count, false);
    }
    for (int i = 0; i < points->count; i++) {
        points->inside[i] = 0;
    }
    add_squares(2 * scan->rank, points->count, points->part, 1, points->inside);
    for (int i = 0; i < points->count; i++) {
        points->weight[i] = 1 / (1 + LEAST_LEAK - points->inside[i]);
    }
    take_out(scan, 0, points);
}

static int highest(const struct points *points) {
    int best = 0;
    float most = -1;
    for (int i = 0; i < points->count; i++) {
        if (points->inside[i] * points->weight[i] > most) {
            most = points->inside[i] * points->weight[i];
            best = i;
        }
    }
    return best;
}

/* Adds the part of a point's vector that is new to the directions taken out. */
static void take(struct scan *scan, const struct points *points, int point) {
    int size = 2 * scan->rank;
    float *direction = scan->directions[2 * scan->taken], length2 = 1e-20F;
    for (int i = 0; i < size; i++) {
        direction[i] = points->part[i * points->count + point];
        for (int row = 0; row < 2 * scan->taken; row++) {
            direction[i] -= scan->directions[row][i] * points->along[row * points->count + point];
        }
        length2 += direction[i] * direction[i];
    }
    for (int j = 0; j < scan->rank; j++) {
        put_adjoint(direction, 2 * MAX_MODES, j,
                    (direction[2 * j] + I * direction[2 * j + 1]) / sqrtf(length2));
    }
    scan->taken++;
}

static void lay_out(const struct points *points, int nx, int ny, double x, double y, double step) {
    for (int i = 0; i < points->count; i++) {
        int column = min_int(i / ny, nx - 1), row = i % ny;
        points->x[i] = (float)(x + step * (column - (nx - 1) / 2.0));
        points->y[i] = (float)(y + step * (row - (ny - 1) / 2.0));
    }
}

void find_subspace_peaks(struct tape *tape, const struct observation *seen, tyto_point *peaks) {
    const struct model_domain *domain = seen->domain;
    struct scan scan;
    scan_create(tape, seen, &scan);
    double step = fmin(seen->beam / STEPS_PER_BEAM, domain_unit(domain) / FEWEST_STEPS);
    int nx = (int)(domain->width / step + 1.5), ny = (int)(domain->height / step + 1.5);
    struct points grid = points_create(tape, &scan, nx * ny);
    struct points zoom = points_create(tape, &scan, TILE);
    lay_out(&grid, nx, ny, 0, 0, step);
    project(&scan, &grid);
    for (int k = 0; k < scan.rank; k++) {
        int best = highest(&grid);
        double x = grid.x[best], y = grid.y[best], fine = step / 2.5;
        for (int level = 0; level < ZOOMS; level++, fine /= 3) {
            lay_out(&zoom, ZOOM_SIDE, ZOOM_SIDE, x, y, fine);
            project(&scan, &zoom);
            best = highest(&zoom);
            x = zoom.x[best];
            y = zoom.y[best];
        }
        peaks[k] = (tyto_point){domain->centre.x + x, domain->centre.y + y, domain->centre.z};
        take(&scan, &zoom, best);
        take_out(&scan, k, &grid);
    }
}
