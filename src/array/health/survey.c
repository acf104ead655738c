#include "array/health/survey.h"

#include "base/sorting.h"
#include "dsp/linalg.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* A prediction may hold up to this many radians between nearest neighbours. */
#define SMOOTH_PHASE 1.2
/* Below this frequency, healthy microphones differ in phase. */
#define LOWEST_HZ 90.0
enum { MOST_LEVEL_BINS = 48 };

static double find_neighbours(struct survey *s) {
    int channels = s->sample->channels, number[MAX_CHANNELS];
    tyto_point position[MAX_CHANNELS];
    double spacing[MAX_CHANNELS];
    struct geometry used = {.position = position};
    for (int i = 0; i < channels; i++) {
        number[used.count] = i;
        position[used.count] = s->array->position[i];
        used.count += s->usable[i];
    }
    s->nearest_count = min_int(NEAREST, used.count - 1);
    for (int i = 0; i < used.count; i++) {
        int *nearest = s->nearest[number[i]];
        geometry_neighbours(&used, i, s->nearest_count, nearest);
        for (int j = 0; j < s->nearest_count; j++) {
            nearest[j] = number[nearest[j]];
        }
        spacing[i] = survey_spacing(s, number[i], nearest[0]);
    }
    return quantile(spacing, used.count, 0.5);
}

/* By the upper middle of the channels, so that half of them may be faulty. */
static void find_coherence(struct survey *s, int bin) {
    const struct field_sample *sample = s->sample;
    double best[MAX_CHANNELS], noise[MAX_CHANNELS];
    int count = 0, links = min_int(LINKS, s->nearest_count);
    for (int a = 0; a < sample->channels; a++) {
        if (!s->usable[a] || !(survey_power(s, bin, a) > 0)) {
            continue;
        }
        best[count] = 0;
        for (const int *b = s->nearest[a]; b < s->nearest[a] + links && best[count] < 0.98; b++) {
            double both = survey_power(s, bin, a) * survey_power(s, bin, *b);
            best[count] =
                fmax(best[count], both > 0 ? norm2(sample_cross(sample, bin, a, *b)) / both : 0);
        }
        /* Reverberation alone leaves this much. */
        double diffuse = fmax(sinc(2 * PI * sample->frequency[bin] *
                                   survey_spacing(s, a, s->nearest[a][0]) / s->speed),
                              0.5);
        noise[count] = survey_power(s, bin, a) * fmax(1 - sqrt(best[count]) / diffuse, 0);
        count++;
    }
    if (count < 2 || (sample->leaked && sample->leaked[bin])) {
        return;
    }
    double usual = fmin(quantile(best, count, 0.5), 1),
           chance = sample->snapshots > 0 ? 2 / sample->snapshots : 0;
    s->noise[bin] = quantile(noise, count, 0.5);
    if (usual > fmax(square(LEAST_COHERENCE), 3 * chance)) {
        s->coherence[bin] = sqrt(usual);
        s->sounding++;
    }
}

/* Spread evenly, and in each stretch the bin with the most sound. */
static void choose_smooth_bins(struct survey *s, double spacing) {
    const struct field_sample *sample = s->sample;
    double highest = SMOOTH_PHASE * s->speed / (2 * PI * spacing);
    int first = 0, end = 0;
    for (; end < sample->bins && sample->frequency[end] <= highest; end++) {
        first += sample->frequency[end] < fmin(LOWEST_HZ, highest / 4);
    }
    int parts = min_int(end - first, MOST_SMOOTH_BINS);
    for (int part = 0; part < parts; part++) {
        int chosen = first + part * (end - first) / parts;
        for (int bin = chosen + 1; bin < first + (part + 1) * (end - first) / parts; bin++) {
            if (s->coherence[bin] > s->coherence[chosen]) {
                chosen = bin;
            }
        }
        if (!sample->leaked || !sample->leaked[chosen]) {
            s->smooth[s->smooth_count++] = chosen;
            s->smooth_sounding += s->coherence[chosen] > SMOOTH_COHERENCE;
        }
    }
}

void survey_levels(const struct survey *s, int first, double *level_db) {
    int chosen[MOST_LEVEL_BINS], count = 0, channels = s->sample->channels;
    double usual[MOST_LEVEL_BINS], ratio[MOST_LEVEL_BINS];
    for (int bin = first, seen = 0; bin < s->sample->bins && count < MOST_LEVEL_BINS; bin++) {
        if (s->coherence[bin] > 0 && seen++ % (1 + s->sounding / MOST_LEVEL_BINS) == 0) {
            usual[count] = quantile(s->power + (size_t)bin * channels, channels, 0.75);
            chosen[count++] = bin;
        }
    }
    for (int channel = 0; channel < channels; channel++) {
        for (int i = 0; i < count; i++) {
            ratio[i] = survey_power(s, chosen[i], channel) / fmax(usual[i], DBL_MIN);
        }
        level_db[channel] = count > 0 ? ratio_db(quantile(ratio, count, 0.5)) : NAN;
    }
}

static void find_usual_peak(struct survey *s) {
    double peak[MAX_CHANNELS], other_sign[MAX_CHANNELS];
    int count = 0;
    for (int a = 0; a < s->sample->channels; a++) {
        if (!s->usable[a]) {
            continue;
        }
        peak[count] = other_sign[count] = 0;
        for (int i = 0; i < min_int(LINKS, s->nearest_count); i++) {
            struct link link = survey_link(s, a, s->nearest[a][i]);
            double high = fmaxf(link.positive, link.negative);
            if (high > fmax(peak[count], link.chance)) {
                peak[count] = high;
                other_sign[count] = fminf(link.positive, link.negative) / high;
            }
        }
        count++;
    }
    double usual = quantile(peak, count, 0.5);
    s->usual_peak =
        usual > 1.5 * CLEAR_PEAK && quantile(other_sign, count, 0.5) < CLEAR_SIGN ? usual : 0;
}

void survey_sound(struct arena *arena, struct survey *s) {
    const struct field_sample *sample = s->sample;
    size_t channels = sample->channels;
    s->nearest = arena_alloc(arena, channels, sizeof *s->nearest);
    s->coherence = NEW(arena, double, sample->bins);
    s->noise = NEW(arena, double, sample->bins);
    s->level_db = NEW(arena, double, channels);
    s->links = NEW(arena, struct link, channels * channels);
    if (arena->failed) {
        return;
    }
    double spacing = find_neighbours(s);
    for (int bin = 0; bin < sample->bins; bin++) {
        find_coherence(s, bin);
    }
    choose_smooth_bins(s, spacing);
    survey_levels(s, 0, s->level_db);
    double highest = sample->frequency[sample->bins - 1] * sample->block_seconds;
    if (s->sounding >= FEWEST_WIDE_BINS && highest >= sample->bins &&
        highest < 1.5 * sample->bins) {
        s->lags = 1 << (int)ceil(log2(5 * highest));
        s->fft = fft_create(arena, s->lags);
        s->fft_bins = NEW(arena, float complex, s->lags / 2 + 1);
        s->correlation = NEW(arena, float, s->lags);
        if (!arena->failed) {
            find_usual_peak(s);
        }
    }
}

struct link correlate(const struct survey *s, int a, int b) {
    const struct field_sample *sample = s->sample;
    double whole = 0, spread = 0, size = 0, usual = 0;
    if (s->fft) {
        memset(s->fft_bins, 0, (s->lags / 2 + 1) * sizeof *s->fft_bins);
    }
    for (int bin = 0; bin < sample->bins; bin++) {
        double both = survey_power(s, bin, a) * survey_power(s, bin, b),
               weight = square(s->coherence[bin]);
        if (weight == 0 || !(both > 0)) {
            continue;
        }
        double complex z = sample_cross(sample, bin, a, b) / sqrt(both);
        double chance = sample->snapshots > 0 ? 1 / sample->snapshots : 0;
        size += weight * (norm2(z) - chance);
        usual += weight * (weight - chance);
        z *= weight * sqrt(norm2(z));
        whole += 2 * sqrt(norm2(z));
        spread += 4 * norm2(z);
        if (s->fft) {
            s->fft_bins[lround(sample->frequency[bin] * sample->block_seconds)] = (float complex)z;
        }
    }
    struct link link = {.known = true,
                        .coherence = usual > 0 ? (float)sqrt(fmax(size, 0) / usual) : NAN};
    if (!s->fft || whole == 0) {
        return link;
    }
    fft_inverse(s->fft, s->fft_bins, s->correlation);
    double allowed = SPARE_PATH * survey_spacing(s, a, b) / s->speed / survey_lag_seconds(s) + 2;
    for (int i = 0; i < s->lags; i++) {
        int lag = i < s->lags / 2 ? i : i - s->lags;
        float height = s->correlation[i] / (float)whole;
        s->correlation[i] = height;
        if (abs(lag) <= allowed) {
            link.positive = fmaxf(link.positive, height);
            link.negative = fmaxf(link.negative, -height);
        } else if (fabsf(height) > link.beyond) {
            link.beyond = fabsf(height);
            link.lag_s = (float)(lag * survey_lag_seconds(s));
        }
    }
    link.chance = (float)(3.5 * sqrt(spread) / whole);
    return link;
}

struct link survey_link(const struct survey *s, int a, int b) {
    struct link *link = &s->links[(size_t)max_int(a, b) * s->sample->channels + min_int(a, b)];
    if (!link->known) {
        *link = correlate(s, max_int(a, b), min_int(a, b));
    }
    struct link own = *link;
    if (a < b) {
        own.lag_s = -own.lag_s;
    }
    return own;
}
