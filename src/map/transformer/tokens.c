#include "map/transformer/tokens.h"

#include "dsp/linalg.h"
#include "map/transformer/multipoles.h"
#include "map/transformer/tuning.h"

#include <string.h>

enum {
    PEAK_FEATURES = MULTIPOLE_FEATURES + 13,
    MATRIX_FEATURES = 3 + 2 * MAX_MODES,
    SLOT_FEATURES = ESTIMATE_SLOTS + 8,
    EIGENVALUE_FEATURES = 8,
};

_Static_assert((int)MAX_MODES == (int)ESTIMATE_SLOTS, "each mode is a token");

int token_width(const struct network_shape *shape, int microphones) {
    if (shape->anchored) {
        return PEAK_FEATURES + MATRIX_FEATURES + SLOT_FEATURES;
    }
    return 2 * microphones + (shape->filters > 0 ? EIGENVALUE_FEATURES : 0) +
           shape->frequency_input;
}

struct observation empty_observation(const struct model_domain *domain,
                                     const struct geometry *array, int reference, double he) {
    return (struct observation){.domain = domain,
                                .array = array,
                                .reference = reference,
                                .he = he,
                                .beam = domain_beam(domain, he)};
}

bool observe(struct tape *tape, const struct model_domain *domain, const struct geometry *array,
             double he, const double complex *matrix, struct observation *seen) {
    int m = array->count, reference = geometry_central_microphone(array);
    *seen = empty_observation(domain, array, reference, he);
    seen->reference_power = creal(matrix[reference * m + reference]);
    return seen->reference_power > 0 &&
           find_eigenmodes(m, matrix, TAPE_NEW(tape, double complex, eigenmodes_scratch_size(m)),
                           &seen->modes);
}

static float frequency_feature(const struct observation *seen) {
    return (float)log2(seen->he / 4);
}

/* Each microphone's number in the model's array, which may have more, and in another order. */
static void find_known_microphones(const struct observation *seen, int *known) {
    const struct geometry *all = &seen->domain->array;
    for (int i = 0; i < seen->array->count; i++) {
        tyto_point own = seen->array->position[i];
        known[i] = i;
        for (int other = 0; seen->array != all && other < all->count; other++) {
            if (point_distance(own, all->position[other]) <
                point_distance(own, all->position[known[i]])) {
                known[i] = other;
            }
        }
    }
}

/* Writes eigenvector j with this length, turned so that its entry at the reference is real. A
 * missing microphone's entry stays 0. */
static void put_vector(const struct observation *seen, const int *known, int j, double length,
                       float *token) {
    const double complex *vector = seen->modes.vector + j * seen->modes.size;
    double complex factor = cexp(-I * carg(vector[seen->reference])) * length;
    for (int i = 0; i < seen->modes.size; i++) {
        token[known[i]] = (float)creal(factor * vector[i]);
        token[seen->domain->array.count + known[i]] = (float)cimag(factor * vector[i]);
    }
}

/* What eigenvalue j has above the noise, or 0 if it does not stand out. */
static double excess_of(const struct eigenmodes *modes, int j) {
    return j < modes->signal.rank ? modes->value[j] - modes->signal.noise : 0;
}

static void describe_eigenvalue(const struct observation *seen, int j, float *features) {
    const struct eigenmodes *modes = &seen->modes;
    double total = 0, own = excess_of(modes, j);
    for (int k = 0; k < modes->signal.rank; k++) {
        total += excess_of(modes, k);
    }
    double share = own / total, above = j > 0 ? own / excess_of(modes, j - 1) : 0;
    double at_reference = norm2(modes->vector[j * modes->size + seen->reference]) * modes->size;
    const float values[] = {
        2,
        (float)(4 * share),
        (float)(4 * sqrt(share)),
        (float)(4 * share * at_reference),
        (float)(0.7 * log(share) + 2),
        (float)(0.7 * log(fmin(own / modes->signal.noise, CLEAREST_MODE)) - 2),
        (float)(3 * sqrt(above)),
        (float)(3 * sqrt(excess_of(modes, j + 1) / own)),
    };
    _Static_assert(COUNT_OF(values) == EIGENVALUE_FEATURES, "all are counted");
    memcpy(features, values, sizeof values);
}

/* The paper's token is an eigenvector times its eigenvalue. With filters, a weak mode counts as
 * much as a strong one and has its eigenvalue beside it, and the modes of noise are left out. */
static void eigenmode_tokens(const struct network_shape *shape, const struct observation *seen,
                             float *tokens) {
    const struct eigenmodes *modes = &seen->modes;
    int m = seen->domain->array.count, width = token_width(shape, m), known[MAX_CHANNELS] = {0};
    find_known_microphones(seen, known);
    for (int j = 0; j < modes->count; j++, tokens += width) {
        if (shape->filters == 0) {
            put_vector(seen, known, j, modes->value[j] / seen->reference_power, tokens);
        } else if (j < modes->signal.rank) {
            put_vector(seen, known, j, sqrt(m), tokens);
            describe_eigenvalue(seen, j, tokens + 2 * m);
        }
        if (shape->frequency_input) {
            tokens[width - 1] = 4 * frequency_feature(seen);
        }
    }
}

/* The sound that a least-squares beam, with nulls on the other peaks, picks up. */
struct beam_output {
    double power;
    double at_reference, over_array; /* the power that is coherent with it there */
};

static void separate(const struct observation *seen, int count, const double complex *steering,
                     struct beam_output *outputs) {
    const struct eigenmodes *modes = &seen->modes;
    int m = modes->size;
    double complex gram[MAX_MODES * MAX_MODES], parts[MAX_MODES * MAX_MODES];
    double complex beams[MAX_MODES * MAX_MODES];
    multiply(ADJOINT, AS_IS, count, count, m, 1, steering, steering, 0, gram);
    multiply(ADJOINT, AS_IS, count, count, m, 1, steering, modes->vector, 0, parts);
    for (int k = 0; k < count; k++) {
        gram[k * count + k] *= 1 + RIDGE;
    }
    double log_determinant = 0;
    invert_positive(count, gram, &log_determinant);
    multiply(AS_IS, AS_IS, count, count, count, 1, gram, parts, 0, beams);
    for (int k = 0; k < count; k++) {
        double power = 1e-7 * seen->reference_power, over_array = 0;
        double complex at_reference = 0;
        for (int j = 0; j < count; j++) {
            double signal = fmax(modes->value[j] - modes->signal.noise, 0);
            double complex beam = beams[j * count + k];
            power += signal * norm2(beam);
            over_array += square(signal) * norm2(beam) / m;
            at_reference += signal * conj(beam) * modes->vector[j * m + seen->reference];
        }
        outputs[k] = (struct beam_output){.power = power,
                                          .at_reference = norm2(at_reference) / power,
                                          .over_array = over_array / power};
    }
}

static void describe_peak(const struct observation *seen, const tyto_point *peaks, int k,
                          const struct beam_output *output, float *features) {
    tyto_point offset = point_minus(peaks[k], seen->domain->centre), nearest = {0};
    double gap = INFINITY;
    for (int other = 0; other < peak_count(seen); other++) {
        if (other != k && point_distance(peaks[other], peaks[k]) < gap) {
            gap = point_distance(peaks[other], peaks[k]);
            nearest = point_scaled(point_minus(peaks[other], peaks[k]), 1 / seen->beam);
        }
    }
    double unit = domain_unit(seen->domain), closeness = 1 / (0.2 + square(gap / seen->beam));
    const float values[] = {
        (float)(5 * offset.x / unit),
        (float)(5 * offset.y / unit),
        (float)(offset.x / seen->beam),
        (float)(offset.y / seen->beam),
        (float)(10 * point_dot(offset, offset) / square(unit)),
        (float)(nearest.x * closeness),
        (float)(nearest.y * closeness),
        (float)(0.4 * closeness),
        log_feature(output->power / seen->reference_power) + 1,
        log_feature(output->at_reference / seen->reference_power) + 1,
        3 * log_feature(output->at_reference / output->power),
        3 * log_feature(output->over_array / output->power),
        (float)(2 * sqrt(output->at_reference / seen->reference_power)),
    };
    _Static_assert(COUNT_OF(values) == PEAK_FEATURES - MULTIPOLE_FEATURES, "all are counted");
    memcpy(features, values, sizeof values);
}

static void describe_matrix(const struct network_shape *shape, const struct observation *seen,
                            float *features) {
    const struct eigenmodes *modes = &seen->modes;
    if (shape->frequency_input) {
        features[0] = frequency_feature(seen);
        features[1] = (float)(2 * fmin(seen->beam / domain_unit(seen->domain), 2));
    }
    features[2] = log_feature(modes->signal.noise / seen->reference_power) + 1;
    for (int j = 0; j < modes->count; j++) {
        features[3 + j] = log_feature(modes->value[j] / modes->signal.noise) - 1;
    }
    features[3 + MAX_MODES + peak_count(seen) - 1] = 1;
}

/* The peaks are dealt round the slots in turn. */
static void anchored_tokens(struct tape *tape, const struct network_shape *shape,
                            const struct observation *seen, float *tokens, float *starts) {
    int m = seen->modes.size, count = peak_count(seen);
    int width = PEAK_FEATURES + MATRIX_FEATURES + SLOT_FEATURES;
    double complex *steering = TAPE_NEW(tape, double complex, count *m);
    double *scratch = TAPE_NEW(tape, double, multipole_scratch_size(m));
    tyto_point peaks[MAX_MODES];
    struct beam_output outputs[MAX_MODES];
    find_subspace_peaks(tape, seen, peaks);
    for (int k = 0; k < count; k++) {
        describe_multipoles(seen, peaks[k], scratch, steering + k * m, tokens + k * width);
    }
    separate(seen, count, steering, outputs);
    double unit = domain_unit(seen->domain);
    for (int slot = 0; slot < ESTIMATE_SLOTS; slot++, starts += START_COLUMNS) {
        int k = slot % count, copies = ESTIMATE_SLOTS / count + (k < ESTIMATE_SLOTS % count);
        float *token = tokens + slot * width, *own = token + PEAK_FEATURES + MATRIX_FEATURES;
        if (slot < count) {
            describe_peak(seen, peaks, k, &outputs[k], token + MULTIPOLE_FEATURES);
            describe_matrix(shape, seen, token + PEAK_FEATURES);
        } else {
            memcpy(token, tokens + k * width, (PEAK_FEATURES + MATRIX_FEATURES) * sizeof(float));
        }
        own[k] = own[ESTIMATE_SLOTS + slot / count % 4] = 1;
        own[ESTIMATE_SLOTS + 4 + min_int(copies, 4) - 1] = 1;
        double share = outputs[k].at_reference / seen->reference_power;
        starts[START_X] = (float)((peaks[k].x - seen->domain->centre.x) / unit);
        starts[START_Y] = (float)((peaks[k].y - seen->domain->centre.y) / unit);
        starts[START_LOGIT] = (float)log(fmax(share, 1e-7) / copies);
        starts[START_REACH] = (float)fmin(REACH_IN_BEAMS * seen->beam / unit, LONGEST_REACH);
    }
}

void make_tokens(struct tape *tape, const struct network_shape *shape,
                 const struct observation *seen, float *tokens, float *starts) {
    if (shape->anchored) {
        anchored_tokens(tape, shape, seen, tokens, starts);
        return;
    }
    eigenmode_tokens(shape, seen, tokens);
    for (int slot = 0; slot < ESTIMATE_SLOTS; slot++) {
        starts[slot * START_COLUMNS + START_REACH] = shape->filters > 0 ? QUERY_REACH : 1;
    }
}
