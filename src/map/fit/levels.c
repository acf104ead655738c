#include "map/fit/levels.h"

#include "map/fit/reverberation.h"
#include "map/fit/tuning.h"

enum { LEAST_REACH = 6 }; /* bins to each side, which is twice a tone's lobe */

struct window {
    int first, end;
};

static struct window window_round(const struct csm *csm, int bin) {
    const double *frequency = csm->frequency;
    double least_hz = csm->block_seconds > 0 ? LEAST_REACH / csm->block_seconds : 0,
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
    bool subtracted; /* A background's error raises a bin's noise or its power, so weights mislead.
                      */
    struct window *window; /* [bins] */
    /* For one point and each bin: one over the variance that the background gives, or 0 at a peak.
     */
    double *weight;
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

/* A tone has a source somewhere, so the strongest point needs little evidence to claim it. One that
 * has tones of its own is likely to have more. */
static double needed_gain(const struct bin_powers *bin, int points, int point, bool has_tones) {
    double ratio = bin->reading[point].power / strongest_power(bin, points);
    if (bin->tonal && ratio == 1) {
        return has_tones ? 0 : CLEAR_GAIN;
    }
    return bin->tonal && has_tones && ratio > FAINT_RATIO ? CLEAR_GAIN : SURE_GAIN;
}

/* The second pass compares with a mean from which the first has taken the peaks. */
static void find_peaks(const struct smoothing *s, int point) {
    bool has_tones = false;
    for (int i = 0; i < s->csm->bins; i++) {
        s->weight[i] = weight_of(&s->spectrum[i], point);
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < s->csm->bins; i++) {
            const struct bin_powers *bin = &s->spectrum[i];
            const struct reading *r = &bin->reading[point];
            if (r->power <= 0) {
                continue;
            }
            s->weight[i] = 0;
            double unused = 0, smooth = smooth_power(s, point, i, &unused);
            double gain =
                r->samples * beam_gain((r->power + r->background) / (smooth + r->background));
            if (gain <= needed_gain(bin, s->points, point, has_tones && pass > 0)) {
                s->weight[i] = weight_of(bin, point);
            }
            has_tones |=
                bin->tonal && gain > SURE_GAIN && r->power == strongest_power(bin, s->points);
        }
    }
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
        bool is_peak = s->weight[i] == 0 || (bin->covered && !bin->tonal) || s->subtracted;
        double of_mean = 0, smooth = smooth_power(s, point, i, &of_mean);
        double usual = is_peak ? fmax(r->power, 0) : smooth;
        double variance = (2 * usual + r->background) * r->background / r->samples;
        double trust = is_peak ? 1 : square(smooth) / (square(smooth) + variance);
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
                       struct bin_powers *spectrum) {
    const struct csm *csm = selection->problem.task->csm;
    struct smoothing s = {.csm = csm,
                          .spectrum = spectrum,
                          .points = selection->model.count,
                          .subtracted = selection->problem.task->background != NULL,
                          .window = NEW(arena, struct window, csm->bins),
                          .weight = NEW(arena, double, csm->bins)};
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
        find_peaks(&s, point);
        shrink(&s, point);
    }
    return !arena->failed;
}
