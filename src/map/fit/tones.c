/* The tones of a case, from each source's own spectrum. */
#include "map/fit/case_fit.h"

#include "dsp/peaks.h"

#include <stdlib.h>

#define SAME_TONE_BINS 0.5  /* Peaks of two sources that are this close are one tone. */
#define MERGED_BINS 1.5     /* In the microphones' spectrum, tones that are this close merge. */
#define SURE_SPECKLE 7.0    /* Speckle is this far above its mean in one bin of a thousand. */
#define HARMONIC_BINS 0.1   /* A harmonic lies this near a multiple of the fundamental. */
enum { HIGHEST_ORDER = 8 }; /* A tone may be this harmonic of a fundamental that is not heard. */
#define NARROWEST_LOBE_VARIANCE 0.2 /* This stands for a rectangular window, in bins squared. */
enum { MICROPHONES = -1 };          /* In place of a source, this stands for their mean spectrum. */

struct tone_search {
    const struct case_fit *fit;
    const struct mapped_band *bands;
    int band_count;
    double step;             /* between the bins, in Hz */
    int slots;               /* from the first bin to the last, with those that the CSM lacks */
    double *power, *speckle; /* [slots]: of one source, and of what its beam hears by chance */
    double *with_noise;      /* [slots]: the source's power with all else that its beam hears */
    bool *leads;             /* [slots]: no other point has more of the bin */
    struct peak *peaks;
    struct tone_list list;
};

/* It is 0 for stored matrices whose frequencies are separate lines. */
static double bin_step(const struct tone_search *search) {
    const struct csm *csm = search->fit->task.csm;
    if (csm->block_seconds > 0) {
        return 1 / csm->block_seconds;
    }
    double step = csm->bins > 1 ? csm->frequency[1] - csm->frequency[0] : 0;
    for (int bin = 2; bin < csm->bins; bin++) {
        if (fabs(csm->frequency[bin] - csm->frequency[bin - 1] - step) > 1e-3 * step) {
            return 0;
        }
    }
    return step;
}

static int slot_of(const struct tone_search *search, int bin) {
    const double *frequency = search->fit->task.csm->frequency;
    return (int)lround((frequency[bin] - frequency[0]) / search->step);
}

/* A beam also hears what the points leave. That scatters the more the fewer waves it consists of,
 * and a room's answer to a tone is a single wave. A bin that was not fitted holds only leakage, and
 * so no tone. */
static void fill_spectrum(const struct tone_search *search, int source) {
    const struct case_fit *fit = search->fit;
    for (int slot = 0; slot < search->slots; slot++) {
        search->power[slot] = NAN;
    }
    for (int index = 0; index < fit->task.csm->bins; index++) {
        const struct bin_powers *bin = &fit->spectrum[index];
        double power = 0, beam = 0, rival = 0;
        for (int j = 0; j < fit->selection->model.count && bin->fitted; j++) {
            if (fit->role[j].source == source && !fit->role[j].echo) {
                power += bin->own[j];
                beam += fmax(1 / bin->expected[j] - bin->power[j], 0);
            } else if (!fit->role[j].echo) {
                rival = fmax(rival, bin->own[j]);
            }
        }
        if (source == MICROPHONES) {
            const double *padding = fit->task.csm->padding;
            power = csm_mean_power(fit->task.csm, index) - (padding ? padding[index] : 0);
        }
        int slot = slot_of(search, index);
        search->power[slot] = fmax(power, 0);
        search->with_noise[slot] =
            bin->fitted ? fmax(power, 0) + beam : csm_mean_power(fit->task.csm, index);
        search->speckle[slot] = bin->fitted ? beam / sqrt(bin->samples) : INFINITY;
        search->leads[slot] = bin->fitted && power > rival;
    }
}

static const struct mapped_band *band_holding(const struct tone_search *search, double frequency) {
    for (const struct mapped_band *own = search->bands; own < search->bands + search->band_count;
         own++) {
        double half = own->band->low_hz == own->band->high_hz ? search->step / 2 : 0;
        if (frequency >= own->band->low_hz - half && frequency < own->band->high_hz + half) {
            return own;
        }
    }
    return NULL;
}

/* From a source's spectrum to the power of its rows, which is stated at the reference. It is 0 if
 * the band does not list the source. */
static double gain_to_rows(const struct tone_search *search, const struct mapped_band *own,
                           int source) {
    double rows = 0, spectrum = 0;
    for (int i = 0; i < own->rows->count; i++) {
        rows += own->rows->source[i].source == source + 1 ? own->rows->source[i].power : 0;
    }
    for (int bin = own->band->first; bin < own->band->first + own->band->count; bin++) {
        spectrum += band_weight(own->band, search->fit->task.csm->frequency[bin]) *
                    fmax(search->power[slot_of(search, bin)], 0);
    }
    return spectrum > 0 ? rows / spectrum : 0;
}

static double peak_frequency(const struct tone_search *search, const struct peak *peak) {
    return search->fit->task.csm->frequency[0] + peak->place * search->step;
}

static bool exceeds_speckle(const struct tone_search *search, const struct peak *peak) {
    return sqrt(search->power[peak->bin]) >
           sqrt(peak->floor) + sqrt(SURE_SPECKLE * search->speckle[peak->bin]);
}

/* A peak that could be another source's reverberation is this one's own if it leads its bin, and
 * belongs to the harmonic series of a sure one. */
static bool is_own(const struct tone_search *search, const struct peak *peak, int count) {
    if (exceeds_speckle(search, peak) || !search->leads[peak->bin]) {
        return exceeds_speckle(search, peak);
    }
    for (const struct peak *sure = search->peaks; sure < search->peaks + count; sure++) {
        for (int order = 1; order <= HIGHEST_ORDER && exceeds_speckle(search, sure); order++) {
            double fundamental = peak_frequency(search, sure) / order;
            if (fabs(remainder(peak_frequency(search, peak), fundamental)) <
                HARMONIC_BINS * search->step) {
                return true;
            }
        }
    }
    return false;
}

static bool is_listed_already(const struct tone_search *search, double frequency, double bins) {
    for (int i = 0; i < search->list.count; i++) {
        if (fabs(search->list.tone[i].frequency_hz - frequency) < bins * search->step) {
            return true;
        }
    }
    return false;
}

static bool is_outside(const struct case_fit *fit, int source) {
    return source != MICROPHONES &&
           !point_in_region(&fit->selection->problem, &fit->selection->model.point[source]);
}

/* A tone that a listed source has is also heard from its mirror images, and by the microphones. */
static void add_tones(struct tone_search *search, int source) {
    const struct csm *csm = search->fit->task.csm;
    fill_spectrum(search, source);
    struct power_spectrum spectrum = {
        .bins = search->slots,
        .power = search->power,
        .with_noise = search->with_noise,
        .snapshots = csm->snapshots > 0 ? csm->snapshots : INFINITY,
        .lobe_variance = fmax(csm->lag_loss.quadratic / (2 * PI * PI), NARROWEST_LOBE_VARIANCE)};
    int count = find_peaks(&spectrum, search->peaks);
    for (const struct peak *peak = search->peaks; peak < search->peaks + count; peak++) {
        tyto_tone tone = {.frequency_hz = peak_frequency(search, peak),
                          .power = peak->power,
                          .outside_region = is_outside(search->fit, source)};
        const struct mapped_band *band = band_holding(search, tone.frequency_hz);
        if (!band || !is_own(search, peak, count)) {
            continue;
        }
        if (source == MICROPHONES || tone.outside_region) {
            if (is_listed_already(search, tone.frequency_hz,
                                  source == MICROPHONES ? MERGED_BINS : SAME_TONE_BINS)) {
                continue;
            }
        } else {
            tone.source = source + 1;
            tone.power *= gain_to_rows(search, band, source);
        }
        if (tone.power > 0) {
            search->list.tone[search->list.count++] = tone;
        }
    }
}

static int by_frequency(const void *first, const void *second) {
    const tyto_tone *a = first, *b = second;
    if (a->frequency_hz == b->frequency_hz) {
        return a->source - b->source;
    }
    return a->frequency_hz > b->frequency_hz ? 1 : -1;
}

/* The sources in the region come first, and those outside it follow from the strongest on. */
static void search_spectra(struct tone_search *search) {
    const struct case_fit *fit = search->fit;
    int points = fit->selection->model.count;
    bool searched[FIT_MAX_POINTS] = {0};
    for (;;) {
        int next = -1;
        double best = -1;
        for (int j = 0; j < points; j++) {
            double rank = is_outside(fit, j) ? fmax(fit->role[j].power, 0) : INFINITY;
            if (!searched[j] && fit->role[j].source == j && !fit->role[j].echo && rank > best) {
                next = j;
                best = rank;
            }
        }
        if (next < 0) {
            break;
        }
        searched[next] = true;
        add_tones(search, next);
    }
    add_tones(search, MICROPHONES);
}

struct tone_list fit_tones(struct arena *arena, const struct case_fit *fit,
                           const struct mapped_band *bands, int band_count) {
    struct tone_search search = {.fit = fit, .bands = bands, .band_count = band_count};
    search.step = bin_step(&search);
    if (!fit->spectrum || search.step == 0) {
        return search.list;
    }
    int bins = fit->task.csm->bins, most = bins / 2 + 1;
    struct arena scratch = {0};
    search.slots = slot_of(&search, bins - 1) + 1;
    search.power = NEW(&scratch, double, search.slots);
    search.speckle = NEW(&scratch, double, search.slots);
    search.with_noise = NEW(&scratch, double, search.slots);
    search.leads = NEW(&scratch, bool, search.slots);
    search.peaks = NEW(&scratch, struct peak, most);
    search.list.tone = NEW(&scratch, tyto_tone, most * (fit->selection->model.count + 1));
    struct tone_list list = {0};
    if (!scratch.failed) {
        search_spectra(&search);
        qsort(search.list.tone, search.list.count, sizeof *list.tone, by_frequency);
        list.tone = COPY(arena, search.list.tone, search.list.count);
        list.count = list.tone ? search.list.count : 0;
    }
    arena->failed |= scratch.failed;
    arena_release(&scratch);
    return list;
}
