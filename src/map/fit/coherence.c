#include "map/fit/coherence.h"

#include "base/parallel.h"
#include "dsp/linalg.h"
#include "map/fit/evidence.h"
#include "map/fit/tuning.h"

/* Phases are compared within a segment of bins only, as walls and loudspeakers turn them slowly. */
enum { SEGMENT = 64, DELAYS = 4 * SEGMENT, FEWEST_BINS = 6 };

struct correlator {
    const struct csm *csm;
    const struct bin_powers *spectrum;
    int points;
    double spacing;       /* Hz */
    int length;           /* of a segment at most */
    double complex *turn; /* [length][DELAYS] */
    struct coherence *pairs;
};

static double least_spacing(const struct csm *csm) {
    double least = INFINITY;
    for (int bin = 1; bin < csm->bins; bin++) {
        least = fmin(least, csm->frequency[bin] - csm->frequency[bin - 1]);
    }
    return least;
}

struct segment {
    int end;
    double weight;                    /* the sum of the bins' */
    double bins;                      /* their effective number */
    double complex cross[2][SEGMENT]; /* as measured, and of a perfect copy without delay */
};

static bool is_clear(const struct bin_powers *bin, int point) {
    return bin->samples * own_gain(bin->power[point], bin->expected[point]) > CLEAR_GAIN;
}

/* Each bin's coherence is weighted by how clearly both points are heard in it, and by its
 * samples: at a tone, all that the room returns is coherent with it. */
static struct segment take_segment(const struct correlator *c, int first, int i, int j) {
    const double *frequency = c->csm->frequency;
    struct segment segment = {.end = first};
    double squares = 1e-300;
    for (; segment.end < c->csm->bins; segment.end++) {
        const struct bin_powers *bin = &c->spectrum[segment.end];
        double place = (frequency[segment.end] - frequency[first]) / c->spacing;
        if (place > c->length - 0.5 || fabs(place - round(place)) > 0.05) {
            break;
        }
        if (bin->fitted && (is_clear(bin, i) || is_clear(bin, j))) {
            double samples = fmin(bin->samples, FEW_WAVES / 3);
            double weight = samples * clarity(bin, i) * clarity(bin, j);
            segment.cross[1][lround(place)] = weight;
            segment.cross[0][lround(place)] =
                samples * bin->excess[i + j * c->points] * sqrt(bin->power[i] * bin->power[j]);
            segment.weight += weight;
            squares += square(weight);
        }
    }
    segment.bins = square(segment.weight) / squares;
    return segment;
}

bool is_prompt_copy(struct coherence pair) {
    return pair.peak > COHERENT && fabs(pair.delay) < PROMPT_DELAY_S;
}

double coherence_kept(const struct csm *csm, double delay) {
    double lag = csm->block_seconds > 0 ? delay / csm->block_seconds : 0;
    return fmax(exp(-2 * csm->lag_loss.quadratic * square(lag)), LEAST_KEPT);
}

/* The squared cross-correlation of two points' signals. */
struct envelope {
    double at[DELAYS], of_copy[DELAYS];
    double bins; /* their effective number in a segment */
    double area; /* under it, if one signal were a copy of the other */
};

static struct envelope correlate(const struct correlator *c, int i, int j) {
    struct envelope envelope = {0};
    double weight = 1e-300;
    for (int first = 0; first < c->csm->bins;) {
        struct segment segment = take_segment(c, first, i, j);
        first = segment.end;
        if (!(segment.weight > 0)) {
            continue;
        }
        for (int kind = 0; kind < 2; kind++) {
            double complex sum[DELAYS];
            double *into = kind == 0 ? envelope.at : envelope.of_copy;
            multiply(AS_IS, AS_IS, DELAYS, 1, c->length, 1, c->turn, segment.cross[kind], 0, sum);
            for (int delay = 0; delay < DELAYS; delay++) {
                into[delay] += norm2(sum[delay]) / segment.weight;
            }
        }
        weight += segment.weight;
        envelope.bins += segment.weight * segment.bins;
        envelope.area += segment.weight * DELAYS / segment.bins;
    }
    for (int delay = 0; delay < DELAYS; delay++) {
        envelope.at[delay] /= weight;
    }
    envelope.bins /= weight;
    envelope.area = envelope.area / weight + 1e-300;
    return envelope;
}

/* Harmonics repeat, and one tone has no time at all. */
static bool tells_delays(const struct envelope *envelope) {
    const double *of_copy = envelope->of_copy;
    bool past_peak = false, repeats = false;
    for (int step = 1; step <= DELAYS / 2; step++) {
        repeats |= past_peak && of_copy[step] > MOSTLY * of_copy[0];
        past_peak |= of_copy[step] < MOSTLY * of_copy[0];
    }
    return envelope->bins >= FEWEST_BINS && !repeats;
}

static struct coherence read_envelope(const struct correlator *c, const struct envelope *envelope) {
    struct coherence found = {.delay = NAN};
    bool timed = tells_delays(envelope);
    for (int step = 0; step < DELAYS; step++) {
        double delay = (step < DELAYS / 2 ? step : step - DELAYS) / (DELAYS * c->spacing);
        double share = envelope->at[step] / (timed ? coherence_kept(c->csm, delay) : 1);
        found.total += envelope->at[step] / envelope->area;
        if (timed && fabs(delay) > ECHO_DELAY_S) {
            found.late += copysign(share / envelope->area, delay);
        }
        if (share > found.peak && envelope->at[step] >= envelope->at[(step + 1) % DELAYS] &&
            envelope->at[step] >= envelope->at[(step + DELAYS - 1) % DELAYS]) {
            found.peak = share;
            found.delay = timed ? delay : NAN;
        }
    }
    /* Independent signals reach this by chance. */
    double chance = c->csm->snapshots > 0 ? 1 / c->csm->snapshots : 0;
    found.total -= chance;
    found.peak -= timed ? 0 : chance;
    return found;
}

/* A wall changes a spectrum little, so an echo's power lies where its source's does. */
static double spectral_overlap(const struct correlator *c, int i, int j) {
    double first = 1e-300, second = 1e-300, both = 0;
    const struct bin_powers *end = c->spectrum + c->csm->bins;
    for (const struct bin_powers *bin = c->spectrum; bin < end; bin++) {
        first += bin->fitted ? bin->own[i] : 0;
        second += bin->fitted ? bin->own[j] : 0;
    }
    for (const struct bin_powers *bin = c->spectrum; bin < end; bin++) {
        both += bin->fitted ? fmin(bin->own[i] / first / FAINT_RATIO, bin->own[j] / second) : 0;
    }
    return both;
}

static void correlate_point(void *data, int i, int worker) {
    (void)worker;
    const struct correlator *c = data;
    for (int j = 0; j < i; j++) {
        struct envelope envelope = correlate(c, i, j);
        struct coherence found = read_envelope(c, &envelope);
        double forward = spectral_overlap(c, i, j), backward = spectral_overlap(c, j, i);
        /* Sources with different tones hear each other's reverberation, but are no copies. */
        found.peak *= fmax(forward, backward);
        found.total *= fmax(forward, backward);
        found.overlap = forward;
        c->pairs[i * c->points + j] = found;
        found.delay = -found.delay;
        found.late = -found.late;
        found.overlap = backward;
        c->pairs[j * c->points + i] = found;
    }
}

struct coherence *measure_coherence(struct arena *arena, const struct map_task *task,
                                    const struct bin_powers *spectrum, int points) {
    int length = min_int(task->csm->bins, SEGMENT);
    struct correlator c = {.csm = task->csm,
                           .spectrum = spectrum,
                           .points = points,
                           .length = length,
                           .spacing = least_spacing(task->csm),
                           .turn = NEW(arena, double complex, length *DELAYS),
                           .pairs = NEW(arena, struct coherence, points * points)};
    if (arena->failed) {
        return NULL;
    }
    for (int i = 0; i < length * DELAYS; i++) {
        int bin = i / DELAYS, delay = i % DELAYS;
        c.turn[i] = bin < 2 ? cexp(I * (2 * PI * bin * delay / DELAYS))
                            : c.turn[DELAYS + bin * delay % DELAYS];
    }
    parallel_for(task->threads, points, correlate_point, &c);
    return c.pairs;
}
