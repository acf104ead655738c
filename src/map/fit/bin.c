#include "map/fit/bin.h"

#include "base/beam_kernels.h"
#include "dsp/linalg.h"
#include "map/fit/tuning.h"

#include <string.h>

struct fit_bin bin_create(struct arena *arena, int microphones) {
    size_t entries = (size_t)microphones * microphones;
    return (struct fit_bin){.weight = NEW(arena, double, microphones),
                            .filter = NEW(arena, double complex, entries),
                            .matrix = NEW(arena, double complex, entries)};
}

/* The window smooths the spectrum, so a bin's sound lies up the slope from its centre. For a
 * Gaussian window the shift is exactly its variance times the slope of the logarithm. */
static double frequency_of_sound(const struct csm *csm, int index) {
    const double *frequency = csm->frequency + index;
    if (index == 0 || index + 1 == csm->bins || !bins_adjoin(csm, index - 1, index + 1)) {
        return *frequency;
    }
    double below = csm_mean_power(csm, index - 1), above = csm_mean_power(csm, index + 1);
    double variance = csm->lag_loss.quadratic / (2 * PI * PI);
    double shift = below > 0 && above > 0 ? variance * log(above / below) / 2 : 0;
    return *frequency + clamp(shift, -1.5, 1.5) / csm->block_seconds;
}

bool stands_out(const struct csm *csm, int index) {
    bool tonal = true;
    for (int other = index - LOBE_BINS; other <= index + LOBE_BINS; other += 2 * LOBE_BINS) {
        if (other >= 0 && other < csm->bins &&
            bins_adjoin(csm, min_int(index, other), max_int(index, other))) {
            tonal &= csm_mean_power(csm, index) > TONE_RATIO * csm_mean_power(csm, other);
        }
    }
    return tonal;
}

static double negative_part(const struct csm *csm, int index, double complex *scratch) {
    int size = csm->channels;
    double values[MAX_CHANNELS];
    memcpy(scratch, csm_matrix(csm, index), sizeof *scratch * size * size);
    return hermitian_eigenvalues(size, scratch, values) ? fmax(-values[size - 1], 0) : 0;
}

static void weigh_matrix(const struct csm *csm, const struct fit_bin *bin,
                         double complex *weighted) {
    int size = csm->channels;
    const double complex *matrix = csm_matrix(csm, bin->index);
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++) {
            weighted[i * size + j] = matrix[i * size + j] * (bin->weight[i] * bin->weight[j]);
        }
        weighted[i * size + i] += bin->padding * square(bin->weight[i]);
    }
}

static void normalise(int size, struct fit_bin *bin) {
    bin->scale = real_trace(bin->matrix, size) / size;
    for (int i = 0; i < size * size; i++) {
        bin->matrix[i] *= 1 / bin->scale;
    }
    for (int i = 0; i < size; i++) {
        bin->matrix[i * size + i] += DIAGONAL_LOAD;
    }
}

void bin_load(const struct map_task *task, int index, const double *weight, struct fit_bin *bin) {
    bin->index = index;
    bin->wavelength = task->field->speed / frequency_of_sound(task->csm, index);
    bin->padding = task->csm->stored ? negative_part(task->csm, index, bin->matrix) : 0;
    bin_set_weights(task, weight, bin);
}

double diffuse_coherence(const struct sound_field *field, const double *spacing,
                         const struct fit_bin *bin, double complex *coherence) {
    int size = field->array.count;
    double radius = field->sphere.radius;
    struct sphere_wave wave =
        radius > 0 ? sphere_wave(radius, bin->wavelength) : (struct sphere_wave){0};
    double mean = 0, squares = 0, gain[MAX_CHANNELS], per_metre = 2 * PI / bin->wavelength;
    for (int i = 0; i < size; i++) {
        mean += square(bin->weight[i]) / size;
    }
    for (int i = 0; i < size; i++) {
        const double *distance = spacing + i * size;
        for (int j = 0; j < i; j++) {
            gain[j] = bin->weight[i] * bin->weight[j] / (mean * per_metre * distance[j]);
        }
        beam_kernels()->phasors(i, distance, gain, -bin->wavelength, coherence + i * size);
        for (int j = 0; j < i; j++) {
            double value =
                radius > 0
                    ? bin->weight[i] * bin->weight[j] / mean *
                          sphere_coherence(&wave, fmax(1 - square(distance[j] / radius) / 2, -1))
                    : cimag(coherence[i * size + j]);
            coherence[i * size + j] = value;
            coherence[j * size + i] = value;
            squares += 2 * square(value);
        }
        coherence[i * size + i] = square(bin->weight[i]) / mean;
    }
    return squares / size;
}

/* What lies outside the span of some vectors: I - dual vectors^H. */
struct projector {
    int size, count;
    const double complex *vectors;
    double complex *dual, *scratch; /* [size, size] each */
};

static bool projector_finish(const struct projector *p) {
    double unused = 0;
    multiply(ADJOINT, AS_IS, p->count, p->count, p->size, 1, p->vectors, p->vectors, 0, p->scratch);
    for (int j = 0; j < p->count; j++) {
        p->scratch[j * p->count + j] *= 1 + 1e-9;
    }
    bool regular = invert_positive(p->count, p->scratch, &unused);
    multiply(AS_IS, AS_IS, p->size, p->count, p->count, 1, p->vectors, p->scratch, 0, p->dual);
    return regular;
}

/* From both sides. */
static void project(const struct projector *p, double complex *matrix) {
    multiply(AS_IS, AS_IS, p->size, p->count, p->size, 1, matrix, p->dual, 0, p->scratch);
    multiply(AS_IS, ADJOINT, p->size, p->size, p->count, -1, p->scratch, p->vectors, 1, matrix);
    multiply(ADJOINT, AS_IS, p->count, p->size, p->size, 1, p->vectors, matrix, 0, p->scratch);
    multiply(AS_IS, AS_IS, p->size, p->size, p->count, -1, p->dual, p->scratch, 1, matrix);
}

/* Leaves in `rest` what the vectors leave of the weighted matrix. Uses three matrices of scratch.
 */
static bool find_rest(const struct csm *csm, const struct fit_bin *bin,
                      const double complex *vectors, int count, double complex *scratch,
                      struct projector *projector) {
    int size = csm->channels;
    *projector = (struct projector){.size = size,
                                    .count = count,
                                    .vectors = vectors,
                                    .dual = scratch + size * size,
                                    .scratch = scratch + 2 * size * size};
    weigh_matrix(csm, bin, scratch);
    if (!projector_finish(projector)) {
        return false;
    }
    project(projector, scratch);
    return real_trace(scratch, size) > 0;
}

double bin_measure_microphones(const struct map_task *task, const double complex *vectors,
                               int count, double complex *scratch, const struct fit_bin *bin,
                               double *left) {
    int size = task->csm->channels;
    struct projector projector;
    if (!find_rest(task->csm, bin, vectors, count, scratch, &projector)) {
        return 0;
    }
    for (int i = 0; i < size; i++) {
        double leverage = 0;
        for (int j = 0; j < count; j++) {
            leverage += creal(projector.dual[i + j * size] * conj(vectors[i + j * size]));
        }
        double own = fmax(creal(scratch[i * size + i]), 0) / fmax(1 - leverage, 0.1);
        left[i] = (own + DIAGONAL_LOAD * bin->scale) / square(bin->weight[i]);
    }
    return square(real_trace(scratch, size)) / real_dot(scratch, scratch, size * size);
}

void bin_set_weights(const struct map_task *task, const double *weight, struct fit_bin *bin) {
    const struct csm *csm = task->csm;
    for (int i = 0; i < csm->channels; i++) {
        bin->weight[i] = weight ? weight[i] : 1;
    }
    bin->diffuse = 0;
    weigh_matrix(csm, bin, bin->matrix);
    normalise(csm->channels, bin);
}

/* Least squares of both kinds of noise to the rest. Where the points take up nearly all that a
 * diffuse field could give, its share is too uncertain to be used. */
static double diffuse_share(int size, int count, const double complex *rest,
                            const double complex *coherence) {
    double freedom = size - count, power = real_trace(rest, size),
           kept = real_trace(coherence, size);
    double pattern = real_dot(coherence, coherence, size * size) - kept * kept / freedom;
    double diffuse = (real_dot(rest, coherence, size * size) - power * kept / freedom) / pattern;
    double misfit = real_dot(rest, rest, size * size) - power * power / freedom;
    double white = fmax(power - diffuse * kept, 0) / freedom;
    bool shown = diffuse * sqrt(pattern) > sqrt(2 * CHANCE_GAIN * misfit) / freedom;
    return shown ? fmin(diffuse / (diffuse + white), MOST_DIFFUSE) : 0;
}

static bool make_filter(int size, const double complex *coherence, double share, double *scratch,
                        double complex *filter) {
    for (int i = 0; i < size * size; i++) {
        scratch[i] = share * creal(coherence[i]);
    }
    for (int i = 0; i < size; i++) {
        scratch[i * size + i] += 1 - share;
    }
    if (!invert_cholesky_factor(size, scratch)) {
        return false;
    }
    for (int i = 0; i < size * size; i++) {
        filter[i] = scratch[i];
    }
    return true;
}

void bin_fit_diffuse_field(const struct map_task *task, const double *spacing,
                           const double complex *vectors, int count, double complex *scratch,
                           struct fit_bin *bin) {
    int size = task->csm->channels, entries = size * size;
    double complex *rest = scratch, *coherence = scratch + 3 * entries, *copy = coherence + entries;
    struct projector projector;
    if (diffuse_coherence(task->field, spacing, bin, coherence) < LEAST_DIFFUSE_COHERENCE ||
        !find_rest(task->csm, bin, vectors, count, scratch, &projector)) {
        return;
    }
    memcpy(copy, coherence, entries * sizeof *copy);
    project(&projector, copy);
    double share = diffuse_share(size, count, rest, copy);
    if (share < LEAST_DIFFUSE) {
        share = 0;
    }
    if ((share > 0) == (bin->diffuse > 0) &&
        fabs(log((1 - share) / (1 - bin->diffuse))) < NOISE_CHANGE) {
        return;
    }
    bool whitens = share > 0 && make_filter(size, coherence, share, (double *)copy, bin->filter);
    bin->diffuse = whitens ? share : 0;
    weigh_matrix(task->csm, bin, bin->matrix);
    if (whitens) {
        multiply(AS_IS, AS_IS, size, size, size, 1, bin->filter, bin->matrix, 0, rest);
        multiply(AS_IS, ADJOINT, size, size, size, 1, rest, bin->filter, 0, bin->matrix);
    }
    normalise(size, bin);
}
