#include "array/health/monitor.h"

#include "array/health/tuning.h"
#include "base/sorting.h"
#include "dsp/fft.h"

#include <float.h>
#include <string.h>

/* A block lasts at least this many seconds, in which speech is steady. */
#define BLOCK_SECONDS 0.032
/* A block lasts this many transits between neighbours, so that ten bins have long wavelengths. */
#define BLOCK_TRANSITS 60.0
/* Channels are tested up to this frequency, or higher if the microphones lie very close. */
#define HIGHEST_HZ 6000.0
/* A clipped channel has at least this share of its samples at its extremes. */
#define CLIPPED_SHARE 5e-4
/* The loudest tone's leakage counts this many times, to allow for weaker tones nearer by. */
#define LEAKAGE_MARGIN 1e4
/* A part in which a channel falls by this many decibels is tested alone. Twice that is death. */
#define DEATH_DB 15.0
/* The bins below the first hold what leaks from an offset. */
enum { FIRST_BIN = 2, MOST_BINS = 256 };
enum { LEAST_BLOCK = 32, MOST_BLOCK = 1 << 15, FEWEST_BLOCKS = 8, PARTS = 8 };
/* The padding keeps the length of a row from being a power of two, which spares the cache. */
enum { CHANNELS_AT_ONCE = 16, ROW_PADDING = 16 };

/* How often a channel's samples reach its extremes. */
struct extremes {
    float low, high;
    long at_low, at_high;
    long held; /* of those, how many followed another */
};

struct monitor {
    struct monitor_settings settings;
    int channels, block, bins, taken, noted;
    struct fft *fft;
    float *window, *planes, *windowed, *value;
    float complex *spectrum;
    double *frequency, *whole_power; /* the latter of all bins, summed over the channels */
    double *unit;                    /* keeps each channel's products within a float */
    bool *leaked;
    struct extremes *extremes;
};

static double usual_spacing(const struct geometry *array) {
    double spacing[MAX_CHANNELS];
    for (int i = 0, nearest = 0; i < array->count; i++) {
        geometry_neighbours(array, i, 1, &nearest);
        spacing[i] = point_distance(array->position[i], array->position[nearest]);
    }
    return quantile(spacing, array->count, 0.5);
}

struct monitor *monitor_create(struct arena *arena, const struct monitor_settings *settings) {
    double transit = usual_spacing(settings->array) / settings->speed;
    double highest = fmax(HIGHEST_HZ, transit > 0 ? 0.3 / transit : 0);
    double seconds =
        fmin(fmax(BLOCK_SECONDS, BLOCK_TRANSITS * transit), MOST_BINS / fmin(highest, 1 / transit));
    int block = (int)clamp(exp2(round(log2(seconds * settings->rate))), LEAST_BLOCK, MOST_BLOCK);
    while (block > LEAST_BLOCK && settings->frames / block < 2 * FEWEST_BLOCKS) {
        block /= 2;
    }
    int channels = settings->array->count;
    int bins = (int)clamp(fmin(highest / settings->rate, 0.5) * block - FIRST_BIN, 1, MOST_BINS);
    struct monitor draft = {
        .settings = *settings,
        .channels = channels,
        .block = block,
        .bins = bins,
        .fft = fft_create(arena, block),
        .window = NEW(arena, float, block),
        .planes = NEW(arena, float, (size_t)CHANNELS_AT_ONCE *(block + ROW_PADDING)),
        .windowed = NEW(arena, float, block),
        .value = NEW(arena, float, (size_t)2 * bins * channels * settings->capacity),
        .spectrum = NEW(arena, float complex, block / 2 + 1),
        .frequency = NEW(arena, double, bins),
        .whole_power = NEW(arena, double, block / 2 + 1),
        .unit = NEW(arena, double, channels),
        .leaked = NEW(arena, bool, bins),
        .extremes = NEW(arena, struct extremes, channels),
    };
    struct monitor *m = COPY(arena, &draft, 1);
    if (arena->failed) {
        return NULL;
    }
    for (int i = 0; i < block; i++) {
        m->window[i] = (float)(window_value(TYTO_WINDOW_HANN, i, block) / block);
    }
    for (int bin = 0; bin < bins; bin++) {
        m->frequency[bin] = (bin + FIRST_BIN) * settings->rate / block;
    }
    for (int i = 0; i < channels; i++) {
        m->unit[i] = settings->gain ? settings->gain[i] / fabs(settings->gain[0]) : 1;
    }
    return m;
}

int monitor_block(const struct monitor *m) {
    return m->block;
}

/* Gives the mean. */
static float note_extremes(const float *samples, int frames, struct extremes *e) {
    float low = e->low, high = e->high, sum = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : sum)
    for (int t = 0; t < frames; t++) {
        low = samples[t] < low ? samples[t] : low;
        high = samples[t] > high ? samples[t] : high;
        sum += samples[t] - samples[0];
    }
    int at_low = 0, at_high = 0, held = 0;
#pragma omp simd reduction(+ : at_low, at_high, held)
    for (int t = 1; t < frames; t++) {
        at_low += samples[t] == low;
        at_high += samples[t] == high;
        held += (samples[t] == samples[t - 1]) & ((samples[t] == low) | (samples[t] == high));
    }
    *e = (struct extremes){.low = low,
                           .high = high,
                           .at_low = at_low + (low == e->low ? e->at_low : 0),
                           .at_high = at_high + (high == e->high ? e->at_high : 0),
                           .held = held + (low == e->low && high == e->high ? e->held : 0)};
    return samples[0] + sum / (float)frames;
}

static void take_channel(struct monitor *m, int channel, const float *samples) {
    size_t capacity = m->settings.capacity, place = m->taken % capacity;
    if (m->noted == 0) {
        m->extremes[channel] = (struct extremes){.low = FLT_MAX, .high = -FLT_MAX};
    }
    float mean = note_extremes(samples, m->block, &m->extremes[channel]),
          unit = (float)m->unit[channel];
#pragma omp simd
    for (int t = 0; t < m->block; t++) {
        m->windowed[t] = (samples[t] - mean) * m->window[t] * unit;
    }
    fft_forward(m->fft, m->windowed, m->spectrum);
    const float *parts = (const float *)m->spectrum;
#pragma omp simd
    for (int bin = 0; bin <= m->block / 2; bin++) {
        m->whole_power[bin] += square(parts[2 * bin]) + square(parts[2 * bin + 1]);
    }
    for (size_t bin = 0; bin < (size_t)m->bins; bin++) {
        memcpy(m->value + 2 * (((size_t)channel * m->bins + bin) * capacity + place),
               &m->spectrum[bin + FIRST_BIN], sizeof *m->spectrum);
    }
}

/* A few channels at a time, so that each cache line of interleaved samples is read once. */
void monitor_take(struct monitor *m, const float *samples, const int *offset, int stride) {
    size_t row = m->block + ROW_PADDING;
    if (m->noted == 0) {
        memset(m->whole_power, 0, (m->block / 2 + 1) * sizeof *m->whole_power);
    }
    for (int first = 0; first < m->channels; first += CHANNELS_AT_ONCE) {
        int count = min_int(CHANNELS_AT_ONCE, m->channels - first);
        for (size_t t = 0; t < (size_t)m->block; t++) {
            for (int i = 0; i < count; i++) {
                m->planes[i * row + t] = samples[offset[first + i] + t * stride];
            }
        }
        for (int i = 0; i < count; i++) {
            take_channel(m, first + i, m->planes + i * row);
        }
    }
    m->taken++;
    m->noted++;
}

void monitor_clear(struct monitor *m) {
    m->taken = m->noted = 0;
}

struct field_sample monitor_sample(const struct monitor *m) {
    int count = min_int(m->taken, m->settings.capacity);
    return (struct field_sample){.channels = m->channels,
                                 .bins = m->bins,
                                 .frequency = m->frequency,
                                 .block_seconds = m->block / m->settings.rate,
                                 .snapshots = count,
                                 .leaked = m->leaked,
                                 .value = m->value,
                                 .capacity = m->settings.capacity,
                                 .count = count};
}

static void find_leakage(const struct monitor *m) {
    struct lag_loss loss = window_lag_loss(TYTO_WINDOW_HANN);
    for (int bin = m->block / 2, loudest = bin; bin >= FIRST_BIN; bin--) {
        if (m->whole_power[bin] > m->whole_power[loudest]) {
            loudest = bin;
        }
        double leaked = fmax(LEAKAGE_MARGIN * window_leakage(loss, loudest - bin), 1e-11);
        if (bin - FIRST_BIN < m->bins) {
            m->leaked[bin - FIRST_BIN] =
                m->whole_power[bin] < fmin(leaked, 1e-3) * m->whole_power[loudest];
        }
    }
}

/* A tone also returns to its extremes, but does not stay there, and neither does it lie at full
 * scale. A signal of a few quantisation steps does stay, but is tiny. */
static tyto_channel_health judge_extremes(const struct monitor *m, int index, int channel) {
    const struct extremes *e = &m->extremes[index];
    double full_scale = m->settings.full_scale, samples = (double)m->noted * m->block;
    double reach = fmaxf(e->high, -e->low) / full_scale, reached = (double)(e->at_low + e->at_high);
    bool often = reached > fmax(CLIPPED_SHARE * samples, 6) && e->high > e->low;
    bool stays = (double)e->held > 0.02 * reached && (e->high - e->low) / full_scale > 0.02;
    return (tyto_channel_health){.channel = channel,
                                 .clipped = often && (fabs(reach - 1) < 0.01 || stays),
                                 .fault = e->high == e->low && e->high != 0 ? TYTO_FAULT_STUCK
                                                                            : TYTO_FAULT_NONE};
}

/* Each channel's level in the sample, less the usual one. */
static void relative_levels(const struct field_sample *sample, double *level_db) {
    for (int i = 0; i < sample->channels; i++) {
        double power = DBL_MIN;
        for (int bin = 0; bin < sample->bins; bin++) {
            power += sample_real_cross(sample, bin, i, i);
        }
        level_db[i] = 10 * log10(power);
    }
    double usual = quantile(level_db, sample->channels, 0.75);
    for (int i = 0; i < sample->channels; i++) {
        level_db[i] -= usual;
    }
}

static bool find_deaths(const struct monitor *m, const struct field_sample *whole,
                        struct diagnosis *diagnosis) {
    double usual_db[MAX_CHANNELS], level_db[MAX_CHANNELS];
    relative_levels(whole, usual_db);
    int length = max_int(whole->count / PARTS, FEWEST_BLOCKS);
    for (int first = 0; first < whole->count && length < whole->count; first += length) {
        struct field_sample part = *whole;
        part.first = min_int(first, whole->count - length);
        part.count = length;
        part.snapshots = length;
        relative_levels(&part, level_db);
        tyto_channel_health health[MAX_CHANNELS];
        bool falls[MAX_CHANNELS], any_falls = false;
        for (int i = 0; i < m->channels; i++) {
            health[i] = (tyto_channel_health){0};
            falls[i] = level_db[i] < fmin(usual_db[i], 0) - DEATH_DB &&
                       diagnosis->health[i].fault != TYTO_FAULT_DEAD;
            any_falls |= falls[i];
        }
        if (any_falls && !diagnose(&part, m->settings.array, m->settings.speed,
                                   &(struct diagnosis){.health = health})) {
            return false;
        }
        for (int i = 0; i < m->channels; i++) {
            if (falls[i] && (health[i].fault == TYTO_FAULT_DEAD ||
                             level_db[i] < fmin(usual_db[i], 0) - 2 * DEATH_DB)) {
                diagnosis->health[i].fault = TYTO_FAULT_DEAD;
            }
        }
    }
    return true;
}

bool monitor_diagnose(struct monitor *m, struct diagnosis *diagnosis) {
    struct field_sample sample = monitor_sample(m);
    bool enough = sample.count >= FEWEST_BLOCKS && m->noted > 0;
    for (int i = 0; i < m->channels; i++) {
        int channel = diagnosis->health[i].channel;
        diagnosis->health[i] =
            enough ? judge_extremes(m, i, channel) : (tyto_channel_health){.channel = channel};
    }
    m->noted = 0;
    if (!enough) {
        sample.bins = 0;
    }
    find_leakage(m);
    /* A channel of ambisonics or of a directional pair rightly falls silent while the sound lies in
     * its null. */
    const struct geometry *array = m->settings.array;
    bool falls_tell =
        enough && geometry_aperture(array) > 0 && !(array->directional && array->count == 2);
    return diagnose(&sample, m->settings.array, m->settings.speed, diagnosis) &&
           (!falls_tell || find_deaths(m, &sample, diagnosis));
}
