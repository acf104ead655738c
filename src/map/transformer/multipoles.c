#include "map/transformer/multipoles.h"

#include "base/beam_kernels.h"
#include "dsp/linalg.h"

#include <cblas.h>

enum { POLES = 6 };

/* Diagonal loads, in units of the reference's power: sharp for clean data, steady for poor. */
static const double loads[] = {1e-6, 3e-3, 0.1};
static const int orders[] = {1, 3, POLES};

/* Orthonormal patterns[POLES][microphones]: the steering vector's size, times polynomials in the
 * direction of each microphone. */
static void make_patterns(const struct observation *seen, tyto_point peak, const double *length,
                          const double *gain, double *patterns) {
    int m = seen->array->count;
    for (int i = 0; i < m; i++) {
        double u = (seen->array->position[i].x - peak.x) / length[i];
        double v = (seen->array->position[i].y - peak.y) / length[i];
        const double polynomial[POLES] = {1, u, v, u * u, u * v, v * v};
        for (int p = 0; p < POLES; p++) {
            patterns[p * m + i] = gain[i] * polynomial[p];
        }
    }
    for (double *next = patterns; next < patterns + POLES * m; next += m) {
        for (const double *earlier = patterns; earlier < next; earlier += m) {
            cblas_daxpy(m, -cblas_ddot(m, earlier, 1, next, 1), earlier, 1, next, 1);
        }
        double length2 = cblas_ddot(m, next, 1, next, 1);
        cblas_dscal(m, length2 > 1e-18 ? 1 / sqrt(length2) : 0, next, 1);
    }
}

/* The inverse of the leading block is L D L^H. Writes D and L, which is all that it holds. */
static float *factorise(double complex inverse[POLES][POLES], int order, double scale,
                        float *features) {
    double complex rest[POLES][POLES], upper[POLES][POLES];
    double variance[POLES];
    for (int i = 0; i < order; i++) {
        for (int j = 0; j < order; j++) {
            rest[i][j] = inverse[i][j];
            upper[i][j] = i == j;
        }
    }
    /* Elimination from the last unknown turns `upper` into L^H. */
    for (int k = order - 1; k >= 0; k--) {
        variance[k] = 1 / fmax(creal(rest[k][k]), 1e-12);
        for (int i = 0; i < k; i++) {
            double complex factor = rest[i][k] * variance[k];
            for (int j = 0; j < order; j++) {
                rest[i][j] -= factor * rest[k][j];
                upper[i][j] -= factor * upper[k][j];
            }
        }
    }
    for (int i = 0; i < order; i++) {
        *features++ = log_feature(i == 0 ? variance[0] * scale : variance[i] / variance[0]) + 1;
        for (int j = i + 1; j < order; j++) {
            *features++ = squeezed((i == 0 ? 4 : 1) * creal(upper[i][j]));
            *features++ = squeezed((i == 0 ? 4 : 1) * cimag(upper[i][j]));
        }
    }
    return features;
}

void describe_multipoles(const struct observation *seen, tyto_point peak, double *scratch,
                         double complex *steering, float *features) {
    const struct eigenmodes *modes = &seen->modes;
    int m = modes->size;
    double length[MAX_CHANNELS], gain[MAX_CHANNELS], *patterns = scratch;
    double to_reference = point_distance(peak, seen->array->position[seen->reference]);
    for (int i = 0; i < m; i++) {
        length[i] = point_distance(peak, seen->array->position[i]);
        gain[i] = to_reference / length[i];
    }
    beam_kernels()->phasors(m, length, gain, 1 / seen->he, steering);
    make_patterns(seen, peak, length, gain, patterns);

    /* One mode past the rank, in case that is a weak source. */
    int used = min_int(modes->signal.rank + 1, modes->count);
    double complex *aligned = (double complex *)(scratch + POLES * m), part[POLES][MAX_MODES];
    for (int i = 0; i < m; i++) {
        double complex phase = conj(steering[i]) * (1 / gain[i]);
        for (int j = 0; j < used; j++) {
            aligned[i * used + j] = phase * modes->vector[j * m + i];
        }
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, POLES, 2 * used, m, 1, patterns, m,
                (double *)aligned, 2 * used, 0, (double *)part, 2 * MAX_MODES);

    for (int level = 0; level < COUNT_OF(loads); level++) {
        double load = 0.3 * modes->signal.noise + loads[level] * seen->reference_power;
        double complex inverse[POLES][POLES] = {{0}};
        for (int j = 0; j < used; j++) {
            double signal = fmax(modes->value[j] - modes->signal.noise, 0);
            double weight = signal / (signal + load);
            for (int p = 0; p < POLES; p++) {
                for (int q = 0; q < POLES; q++) {
                    inverse[p][q] -= weight * part[p][j] * conj(part[q][j]);
                }
            }
        }
        for (int p = 0; p < POLES; p++) {
            inverse[p][p] += 1;
        }
        for (int i = 0; i < COUNT_OF(orders); i++) {
            features = factorise(inverse, orders[i], load / (m * seen->reference_power), features);
        }
    }
}
