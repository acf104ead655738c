#include "map/fit/levels.h"

#include "map/fit/reverberation.h"
#include "map/fit/tuning.h"

struct window {
    int first, end;
};

static struct window window_round(const struct csm *csm, int bin) {
    const double *frequency = csm->frequency;
    double least_hz = csm->block_seconds > 0 ? 2 * LOBE_BINS / csm->block_seconds : 0,
           low = fmin(frequency[bin] / SMOOTH_RATIO, frequency[bin] - least_hz),
           high = fmax(frequency[bin] * SMOOTH_RATIO, frequency[bin] + least_hz);
    struct window window = {.first = bin, .end = bin + 1};
    while (window.first > 0 && frequency[window.first - 1] > low) {
        window.first--;
    }
    while (window.end < csm->bins && frequency[window.end] < high) {
        window.end++;
    }
    return window;
}

/* A step of Fisher scoring frees a power from its bound at zero. */
static struct reading read_point(const struct bin_powers *bin, int points, int point) {
    double modelled = fmax(1 - clarity(bin, point), 1e-9) / bin->expected[point],
           shortfall = creal(bin->excess[point * points + point]) / square(bin->expected[point]),
           room = fmax(bin->speckle.mean, -MOSTLY) * fmin(modelled, bin->noise);
    bool at_bound = bin->power[point] < -shortfall;
    return (struct reading){.power = bin->power[point] + at_bound * shortfall - room,
                            .background = modelled + room,
                            .samples = bin->samples};
}

struct smoothing {
    const struct csm *csm;
    struct bin_powers *spectrum;
    int points;
    /* A subtracted background's error raises a bin's noise or its power, so weights mislead. */
    bool subtracted;
    struct window *window; /* [bins] */
    /* For one point and each bin: one over the variance that the background gives, or 0 at a peak.
     */
    double *weight;
    double *ratio; /* [bins]: the same point's excess_ratio */
};

/* The mean of the bins round this one that are no peaks, and its variance. */
static double smooth_power(const struct smoothing *s, int point, int bin, double *variance) {
    double sum = 0, total = 1e-300;
    for (int i = s->window[bin].first; i < s->window[bin].end; i++) {
        sum += s->weight[i] * s->spectrum[i].reading[point].power;
        total += s->weight[i];
    }
    *variance = 1 / total;
    return fmax(sum / total, 0);
}

static double strongest_power(const struct bin_powers *bin, int points) {
    double strongest = 0;
    for (int j = 0; j < points; j++) {
        strongest = fmax(strongest, bin->reading[j].power);
    }
    return strongest;
}

static double weight_of(const struct bin_powers *bin, int point) {
    return bin->fitted ? bin->reading[point].samples / square(bin->reading[point].background) : 0;
}

/* What the point's beam hears in a bin, over what its smooth spectrum and the room would give. */
static double excess_ratio(const struct smoothing *s, int point, int bin) {
    const struct reading *r = &s->spectrum[bin].reading[point];
    double unused = 0, smooth = smooth_power(s, point, bin, &unused);
    return fmax(r->power + r->background, 0) / (smooth + r->background);
}

/* Of all tones, a point makes this share, and its beam hears those this many times as loud. */
struct tone_mixture {
    double share, ratio;
    double gain; /* in log-likelihood, over a point without tones */
};

static double log_odds_of_own_tone(const struct smoothing *s, int point, int bin,
                                   struct tone_mixture mixture) {
    return log(mixture.share / (1 - mixture.share)) +
           s->spectrum[bin].reading[point].samples *
               (s->ratio[bin] * (1 - 1 / mixture.ratio) - log(mixture.ratio));
}

/* In a room, one tone is one sample of the speckle and proves little, but a source's harmonics
 * bear each other out. This fits the mixture by expectation maximisation. */
static struct tone_mixture fit_tone_mixture(const struct smoothing *s, int point) {
    enum { STEPS = 8 };
    struct tone_mixture mixture = {.share = 0.5, .ratio = SURE_GAIN};
    for (int step = 0; step < STEPS; step++) {
        double bins = 1, own = 0.5, heard = 1e-9, samples = 1e-9, gain = 0;
        for (int i = 0; i < s->csm->bins; i++) {
            const struct bin_powers *bin = &s->spectrum[i];
            if (bin->fitted && bin->tonal) {
                double log_odds = clamp(log_odds_of_own_tone(s, point, i, mixture), -100, 100),
                       probability = 1 / (1 + exp(-log_odds));
                bins++;
                own += probability;
                heard += probability * bin->reading[point].samples * s->ratio[i];
                samples += probability * bin->reading[point].samples;
                gain += (log1p(exp(log_odds)) + log(1 - mixture.share)) / LOBE_BINS;
            }
        }
        mixture = (struct tone_mixture){
            .share = own / bins, .ratio = fmax(heard / samples, TONE_RATIO), .gain = gain};
    }
    return mixture;
}

/* A tone has a source somewhere, so the strongest point needs little evidence to claim it. */
static bool is_peak(const struct smoothing *s, int point, int index, struct tone_mixture tones) {
    const struct bin_powers *bin = &s->spectrum[index];
    double gain = bin->reading[point].samples * beam_gain(s->ratio[index]);
    bool strongest = bin->reading[point].power == strongest_power(bin, s->points);
    if (bin->tonal && tones.gain > SURE_GAIN && gain > 0 &&
        (strongest || log_odds_of_own_tone(s, point, index, tones) > 0)) {
        return true;
    }
    return gain > (bin->tonal && strongest ? CLEAR_GAIN : SURE_GAIN);
}

/* The second pass compares with a mean from which the first has taken the peaks. */
static struct tone_mixture find_peaks(const struct smoothing *s, int point) {
    struct tone_mixture tones = {0};
    for (int i = 0; i < s->csm->bins; i++) {
        s->weight[i] = weight_of(&s->spectrum[i], point);
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < s->csm->bins; i++) {
            if (s->spectrum[i].fitted) {
                s->weight[i] = 0;
                s->ratio[i] = excess_ratio(s, point, i);
                s->weight[i] = is_peak(s, point, i, tones) ? 0 : weight_of(&s->spectrum[i], point);
            }
        }
        if (pass == 0) {
            tones = fit_tone_mixture(s, point);
        }
    }
    return tones;
}

/* Between peaks, a bin's power is drawn towards the smooth one as far as it is less certain. */
static void shrink(const struct smoothing *s, int point) {
    for (int i = 0; i < s->csm->bins; i++) {
        struct bin_powers *bin = &s->spectrum[i];
        const struct reading *r = &bin->reading[point];
        if (!bin->fitted) {
            continue;
        }
        /* A covered bin was drawn towards its neighbours when it was read. */
        bool keeps_reading = s->weight[i] == 0 || (bin->covered && !bin->tonal) || s->subtracted;
        double of_mean = 0, smooth = smooth_power(s, point, i, &of_mean);
        double usual = keeps_reading ? fmax(r->power, 0) : smooth;
        double variance = (2 * usual + r->background) * r->background / r->samples;
        double trust = keeps_reading ? 1 : square(smooth) / (square(smooth) + variance);
        int neighbours = s->window[i].end - s->window[i].first;
        bin->own[point] = fmax(smooth + trust * (r->power - smooth), 0);
        bin->variance[point] =
            square(trust) * variance + (1 - square(trust)) * fmin(neighbours * of_mean, variance);
    }
}

static bool is_near_tone(const struct csm *csm, int bin) {
    bool near = false;
    for (int i = max_int(bin - 1, 0); i < min_int(bin + 2, csm->bins); i++) {
        near |= stands_out(csm, i);
    }
    return near;
}

bool remove_room_share(struct arena *arena, const struct selection *selection,
                       struct bin_powers *spectrum, double *tone_gain) {
    const struct csm *csm = selection->problem.task->csm;
    struct smoothing s = {.csm = csm,
                          .spectrum = spectrum,
                          .points = selection->model.count,
                          .subtracted = selection->problem.task->background != NULL,
                          .window = NEW(arena, struct window, csm->bins),
                          .weight = NEW(arena, double, csm->bins),
                          .ratio = NEW(arena, double, csm->bins)};
    if (arena->failed) {
        return false;
    }
    for (int i = 0; i < csm->bins; i++) {
        s.window[i] = window_round(csm, i);
        spectrum[i].tonal = is_near_tone(csm, i);
        for (int point = 0; point < s.points && spectrum[i].fitted; point++) {
            spectrum[i].reading[point] = read_point(&spectrum[i], s.points, point);
        }
    }
    read_covered_bins(arena, selection, spectrum);
    for (int point = 0; point < s.points; point++) {
        tone_gain[point] = find_peaks(&s, point).gain;
        shrink(&s, point);
    }
    return !arena->failed;
}
