#include "array/health/common_signal.h"

#include "dsp/bands.h"
#include "dsp/linalg.h"

#define FARTHEST_APERTURES                                                                         \
    20.0                /* The signal must be flatter than a source's wave from this far.          \
                         */
#define MOST_PHASE 0.05 /* Its phases must also agree within this, in radians rms. */
#define LEAST_BAND_SHARE                                                                           \
    0.1                        /* It needs this of a third octave, beyond a diffuse field's share. \
                                */
#define LEAST_TOTAL_SHARE 0.01 /* Those third octaves need this of the A-weighted power. */
#define LOAD 0.3 /* This much of a bin's power on the diagonal lets the channels' gains differ. */
enum { MOST_CHANNELS = 16, SHAPES = 4 };

/* Some channels, with orthonormal shapes of their paths: three tilts and a curvature. */
struct probe {
    int count;
    int channel[MOST_CHANNELS];
    tyto_point position[MOST_CHANNELS];
    double shape[SHAPES][MOST_CHANNELS]; /* Each has a mean square of 1, or is all zero. */
    double least_path;                   /* This is the rms path difference of the flattest wave. */
};

/* Sums over the bins of a third octave, each by its power. */
struct pool {
    double power, diffuse, common;
    double slope[SHAPES], curvature[SHAPES]; /* of Capon's cost, by the phase along each shape */
};

static double mean_product(const double *a, const double *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum / count;
}

/* Takes the mean and the earlier shapes out of one, and gives the rms of what is left. */
static double orthonormalise(struct probe *probe, int index, double least) {
    double *shape = probe->shape[index], mean = 0;
    for (int i = 0; i < probe->count; i++) {
        mean += shape[i] / probe->count;
    }
    for (int i = 0; i < probe->count; i++) {
        shape[i] -= mean;
    }
    for (int other = 0; other < index; other++) {
        double overlap = mean_product(shape, probe->shape[other], probe->count);
        for (int i = 0; i < probe->count; i++) {
            shape[i] -= overlap * probe->shape[other][i];
        }
    }
    double size = sqrt(mean_product(shape, shape, probe->count));
    for (int i = 0; i < probe->count; i++) {
        shape[i] = size > least ? shape[i] / size : 0;
    }
    return size > least ? size : 0;
}

static struct probe probe_of(const struct geometry *array) {
    struct probe probe = {.count = min_int(array->count, MOST_CHANNELS)};
    double aperture = geometry_aperture(array);
    tyto_point centre = geometry_centroid(array);
    for (int i = 0; i < probe.count; i++) {
        /* The steps are uneven, so that an array's own period does not pick one ring. */
        int first = i * array->count / probe.count, end = (i + 1) * array->count / probe.count;
        probe.channel[i] = first + i % (end - first);
        tyto_point at = probe.position[i] = point_minus(array->position[probe.channel[i]], centre);
        probe.shape[0][i] = at.x;
        probe.shape[1][i] = at.y;
        probe.shape[2][i] = at.z;
        probe.shape[3][i] = point_dot(at, at) / aperture;
    }
    for (int i = 0; i < SHAPES; i++) {
        probe.least_path = orthonormalise(&probe, i, 0.01 * aperture) / (2 * FARTHEST_APERTURES);
    }
    if (geometry_is_solid(array)) {
        probe.least_path = aperture / FARTHEST_APERTURES; /* Every wave has delays across it. */
    }
    return probe;
}

/* Gives the bin's mean power, and the mean of its cross-spectra over that. */
static double pick_bin(const struct probe *probe, const struct csm *csm, int bin,
                       double complex *matrix, double *coherence) {
    int size = probe->count;
    matrix_pick(csm_matrix(csm, bin), csm->channels, probe->channel, NULL, size, matrix);
    double trace = real_trace(matrix, size), sum = 0;
    for (int i = 0; i < size * size; i++) {
        sum += creal(matrix[i]);
    }
    *coherence = (sum - trace) / (size - 1) / trace;
    return trace / size;
}

static double diffuse_coherence(const struct probe *probe, double wavenumber) {
    double sum = 0;
    for (int i = 0; i < probe->count; i++) {
        for (int j = 0; j < i; j++) {
            double phase = wavenumber * point_distance(probe->position[i], probe->position[j]);
            sum += phase > 0 ? sin(phase) / phase : 1;
        }
    }
    return fmax(sum / (probe->count * (probe->count - 1) / 2.0), 0);
}

/* Capon's beam for equal phases hears little of the real sources, however loud they are. A Newton
 * step on its cost gives the phases of what it does hear. */
static void add_bin(const struct probe *probe, const struct csm *csm, int bin, double wavenumber,
                    struct pool *pool) {
    int size = probe->count;
    double complex inverse[MOST_CHANNELS * MOST_CHANNELS], row_sum[MOST_CHANNELS] = {0};
    double coherence = 0, power = pick_bin(probe, csm, bin, inverse, &coherence), unused = 0;
    if (!(power > 0)) {
        return;
    }
    double weight = power * a_weighting(csm->frequency[bin]), cost = 0;
    pool->power += weight;
    for (int i = 0; i < size * size; i++) {
        inverse[i] = inverse[i] / power + (i % (size + 1) == 0 ? LOAD : 0);
    }
    if (coherence < LEAST_BAND_SHARE / 2 || !invert_positive(size, inverse, &unused)) {
        return;
    }
    for (int i = 0; i < size * size; i++) {
        row_sum[i / size] += inverse[i];
        cost += creal(inverse[i]);
    }
    double common = weight * fmax(1 / cost - 1 / real_trace(inverse, size), 0);
    pool->common += common;
    pool->diffuse += weight * diffuse_coherence(probe, wavenumber);
    for (int s = 0; s < SHAPES; s++) {
        const double *shape = probe->shape[s];
        for (int i = 0; i < size; i++) {
            pool->slope[s] += common * shape[i] * cimag(row_sum[i]);
            for (int j = 0; j < size; j++) {
                pool->curvature[s] += common * shape[i] * shape[j] * creal(inverse[i * size + j]);
            }
        }
    }
}

static bool is_common(const struct probe *probe, const struct pool *pool, double wavenumber) {
    double phase = 0;
    for (int s = 0; s < SHAPES; s++) {
        phase += pool->curvature[s] > 0 ? square(pool->slope[s] / pool->curvature[s]) : 0;
    }
    return pool->common > LEAST_BAND_SHARE * pool->power + pool->diffuse &&
           sqrt(phase) < fmin(wavenumber * probe->least_path, MOST_PHASE);
}

bool has_common_signal(const struct geometry *array, double speed, const struct csm *csm) {
    if (!(geometry_aperture(array) > 0)) {
        return false;
    }
    struct probe probe = probe_of(array);
    double total = 0, common = 0;
    for (int bin = 0; bin < csm->bins && probe.least_path > 0;) {
        int third = third_index(csm->frequency[bin]);
        struct pool pool = {0};
        for (; bin < csm->bins && third_index(csm->frequency[bin]) == third; bin++) {
            add_bin(&probe, csm, bin, 2 * PI * csm->frequency[bin] / speed, &pool);
        }
        total += pool.power;
        if (is_common(&probe, &pool, 2 * PI * third_at(third).name_hz / speed)) {
            common += pool.common;
        }
    }
    return common > LEAST_TOTAL_SHARE * total;
}
