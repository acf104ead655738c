#include "map/fit/reverberation.h"

#include "dsp/linalg.h"
#include "map/fit/evidence.h"
#include "map/fit/tuning.h"

bool is_reverberant(const struct csm *csm, const struct bin_powers *spectrum, int points) {
    double left = 0, total = 0;
    for (int index = 0; index < csm->bins; index++) {
        const struct bin_powers *bin = &spectrum[index];
        double weight = 0;
        for (int j = 0; j < points && bin->fitted; j++) {
            weight = fmax(weight, square(square(clarity(bin, j))));
        }
        if (weight > 0 && is_few_waves(csm, bin->samples)) {
            left += weight * bin->noise / csm_mean_power(csm, index);
        }
        total += weight;
    }
    return left > REVERBERANT_SHARE * total;
}

/* Delay-and-sum towards each point of the model, in one bin. */
struct beams {
    int count;
    double heard[FIT_MAX_POINTS];
    double diffuse[FIT_MAX_POINTS]; /* what each hears of a diffuse field of power 1 */
    double spread[FIT_MAX_POINTS * FIT_MAX_POINTS]; /* and of each point with power 1 */
};

static void form_beams(const struct selection *s, const struct bin_powers *powers, int index,
                       struct beams *beams) {
    const struct fit_problem *problem = &s->problem;
    int m = problem->microphones, count = s->model.count;
    double complex *vectors = problem_scratch(problem, 0), *coherence = vectors + m * m,
                   *product = coherence + m * m;
    double even[MAX_CHANNELS];
    for (int i = 0; i < m; i++) {
        even[i] = 1;
    }
    for (int j = 0; j < count; j++) {
        paths_steer(&s->likelihood.paths, j, powers->wavelength, powers->reflection,
                    vectors + j * m);
    }
    diffuse_coherence(problem->task->field, problem->spacing,
                      &(struct fit_bin){.wavelength = powers->wavelength, .weight = even},
                      coherence);
    beams->count = count;
    for (int j = 0; j < count; j++) {
        const double complex *vector = vectors + j * m;
        multiply(AS_IS, AS_IS, m, 1, m, 1, csm_matrix(problem->task->csm, index), vector, 0,
                 product);
        beams->heard[j] = real_dot(vector, product, m) / square(m);
        multiply(AS_IS, AS_IS, m, 1, m, 1, coherence, vector, 0, product);
        beams->diffuse[j] = real_dot(vector, product, m) / square(m);
    }
    multiply(ADJOINT, AS_IS, count, count, m, 1.0 / m, vectors, vectors, 0, product);
    for (int i = 0; i < count * count; i++) {
        beams->spread[i] = norm2(product[i]);
    }
}

/* The share of a diffuse field that falls within the beams. Those that overlap share their part. */
static double covered_share(const struct beams *beams) {
    double covered = 0;
    for (int j = 0; j < beams->count; j++) {
        double overlap = 0;
        for (int i = 0; i < beams->count; i++) {
            overlap += beams->spread[j * beams->count + i];
        }
        covered += beams->diffuse[j] / overlap;
    }
    return covered;
}

static int count_covered_bins(const struct selection *s, const struct bin_powers *spectrum,
                              struct beams *beams) {
    int bin = 0;
    for (; bin < s->problem.task->csm->bins; bin++) {
        if (spectrum[bin].fitted) {
            form_beams(s, &spectrum[bin], bin, beams);
            if (covered_share(beams) < COVERED_SHARE) {
                break;
            }
        }
    }
    return bin;
}

struct room {
    double share, samples;
    double of_point[FIT_MAX_POINTS]; /* each one's share of the bins above */
};

/* From the octave above this bin. What is few waves is the room, and not the microphones' noise. */
static struct room measure_room(const struct selection *s, const struct bin_powers *spectrum,
                                int first) {
    const struct csm *csm = s->problem.task->csm;
    bool reverberant = is_reverberant(csm, spectrum, s->model.count);
    struct room room = {0};
    int bins = 0;
    for (int i = first; i < csm->bins && csm->frequency[i] < 2 * csm->frequency[first]; i++) {
        const struct bin_powers *bin = &spectrum[i];
        if (bin->fitted) {
            double total = csm_mean_power(csm, i),
                   share = reverberant && is_few_waves(csm, bin->samples) ? bin->noise / total : 0;
            bins++;
            room.share += (share - room.share) / bins;
            room.samples += (bin->samples - room.samples) / bins;
            for (int j = 0; j < s->model.count; j++) {
                room.of_point[j] += (bin->power[j] / total - room.of_point[j]) / bins;
            }
        }
    }
    return room;
}

/* Many points that a bin cannot tell apart can fit any sound, by vast powers that cancel. */
static bool is_overfitted(const struct bin_powers *bin, int points, const struct room *room,
                          double total) {
    double own = 0, usual = 0;
    for (int j = 0; j < points; j++) {
        own += bin->power[j] / total;
        usual += room->of_point[j];
    }
    return own > LOUDEST_ECHO * fmax(usual, 1);
}

/* Gold's ratio deconvolution of the beams. It starts from the shares of the bins above, and
 * keeps those for points that this bin cannot tell apart. */
static void read_bin(const struct beams *beams, struct room *room, double total,
                     struct bin_powers *bin) {
    enum { STEPS = 40, MEMORY_BINS = 8 };
    int count = beams->count;
    double power[FIT_MAX_POINTS], ratio[FIT_MAX_POINTS],
        reverberant = fmax(room->share, square(MODEL_ERROR)) * total;
    for (int j = 0; j < count; j++) {
        power[j] = total * (room->of_point[j] + square(MODEL_ERROR));
    }
    for (int step = 0; step < STEPS; step++) {
        for (int j = 0; j < count; j++) {
            double expected = beams->diffuse[j] * reverberant;
            for (int i = 0; i < count; i++) {
                expected += beams->spread[j * count + i] * power[i];
            }
            ratio[j] = fmax(beams->heard[j], 0) / expected;
        }
        for (int j = 0; j < count; j++) {
            power[j] *= ratio[j];
        }
    }
    bin->covered = true;
    for (int j = 0; j < count; j++) {
        room->of_point[j] += (power[j] / total - room->of_point[j]) / MEMORY_BINS;
        bin->reading[j] = (struct reading){.power = power[j],
                                           .background = beams->diffuse[j] * reverberant,
                                           .samples = fmin(room->samples, bin->samples)};
    }
}

void read_covered_bins(struct arena *arena, const struct selection *s,
                       struct bin_powers *spectrum) {
    const struct csm *csm = s->problem.task->csm;
    struct beams *beams = NEW(arena, struct beams, 1);
    if (!beams) {
        return;
    }
    int covered = count_covered_bins(s, spectrum, beams);
    struct room room = measure_room(s, spectrum, covered);
    for (int bin = covered - 1; bin >= 0 && room.samples > 0; bin--) {
        double total = csm_mean_power(csm, bin);
        if (spectrum[bin].fitted &&
            (room.share > 0 || is_overfitted(&spectrum[bin], s->model.count, &room, total))) {
            form_beams(s, &spectrum[bin], bin, beams);
            read_bin(beams, &room, total, &spectrum[bin]);
        }
    }
}
