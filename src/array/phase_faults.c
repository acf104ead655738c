/* Channels that are late or inverted, as their neighbours tell. */
#include "array/health.h"

#include "base/beam_kernels.h"
#include "dsp/fft.h"
#include "dsp/linalg.h"

#include <string.h>

#define CLEAR_PEAK 0.35 /* of the mean size of the coherency, which a pure delay would give */
#define SPARE_PATH 1.6  /* a baffle makes paths longer than the spacing */
#define NEAR_PHASE 1.2  /* radians, over which no sound can turn its sign */
#define LEAST_COHERENCY 0.3
#define PLANE_WAVE_FIT 0.9
#define LEAKAGE_MARGIN 1e4 /* allows for weaker tones nearer by */
enum { NEIGHBOURS = 4, WAVE_NEIGHBOURS = 7, LEAST_DELAY_BINS = 24, MOST_WAVE_STEPS = 12 };

/* Neighbours that could be compared. */
static int sound_neighbours(const struct examination *e, int channel, int most, int *nearest) {
    int found = min_int(most, e->array->count - 1), count = 0;
    geometry_neighbours(e->array, channel, found, nearest);
    for (int i = 0; i < found; i++) {
        nearest[count] = nearest[i];
        count += e->health[nearest[i]].fault == TYTO_FAULT_NONE;
    }
    return count;
}

static double spacing(const struct examination *e, int a, int b) {
    return point_distance(e->array->position[a], e->array->position[b]);
}

struct correlator {
    const struct examination *e;
    int size;
    double seconds; /* per entry */
    struct fft *fft;
    float complex *bins;
    float *lags;
};

/* By how much a is later than b if that is more than their spacing allows; 0 if it is not, and NAN
 * if the sound does not tell. */
static double impossible_delay(const struct correlator *c, int a, int b) {
    const struct spectra *spectra = c->e->spectra;
    double whole = 0, spread = 0;
    memset(c->bins, 0, (c->size / 2 + 1) * sizeof *c->bins);
    for (int bin = 0; bin < spectra->bins; bin++) {
        double complex z = coherency(spectra, bin, a, b);
        z *= norm2(z);
        c->bins[lround(spectra->frequency[bin] * spectra->block_seconds)] = (float complex)z;
        whole += 2 * sqrt(norm2(z));
        spread += 4 * norm2(z);
    }
    fft_inverse(c->fft, c->bins, c->lags);
    double allowed = SPARE_PATH * spacing(c->e, a, b) / c->e->speed + 2 * c->seconds, peak[2] = {0},
           delay = 0;
    for (int i = 0; i < c->size; i++) {
        double lag = (i < c->size / 2 ? i : i - c->size) * c->seconds, height = fabsf(c->lags[i]);
        bool beyond = fabs(lag) > allowed;
        delay = beyond && height > peak[1] ? lag : delay;
        peak[beyond] = fmax(peak[beyond], height);
    }
    bool clear = fmax(peak[0], peak[1]) > fmax(CLEAR_PEAK * whole, 3.5 * sqrt(spread));
    return !clear ? NAN : peak[1] > 1.5 * peak[0] ? delay : 0;
}

static void judge_delay(const struct correlator *c, int channel, double *delay) {
    int nearest[NEIGHBOURS], count = sound_neighbours(c->e, channel, NEIGHBOURS, nearest), told = 0,
                             later = 0, earlier = 0;
    double sum = 0;
    for (int i = 0; i < count && (told < 2 || later + earlier > 0); i++) {
        double own = impossible_delay(c, channel, nearest[i]);
        told += !isnan(own);
        later += own > 0;
        earlier += own < 0;
        sum += isnan(own) ? 0 : own;
    }
    int agreeing = max_int(later, earlier);
    *delay =
        agreeing >= 2 && 2 * agreeing > told && min_int(later, earlier) == 0 ? sum / agreeing : 0;
}

bool find_late_channels(const struct examination *e) {
    const struct spectra *spectra = e->spectra;
    double highest = spectra->frequency[spectra->bins - 1] * spectra->block_seconds;
    if (spectra->bins < LEAST_DELAY_BINS || spectra->block_seconds == 0 ||
        highest > 1.2 * spectra->bins) {
        return true;
    }
    struct arena arena = {0};
    struct correlator c = {.e = e, .size = 1 << (int)ceil(log2(3 * highest))};
    c.seconds = spectra->block_seconds / c.size;
    c.fft = fft_create(&arena, c.size);
    c.bins = NEW(&arena, float complex, c.size / 2 + 1);
    c.lags = NEW(&arena, float, c.size);
    bool allocated = !arena.failed;
    for (int i = 0; i < spectra->channels && allocated; i++) {
        if (e->health[i].fault == TYTO_FAULT_NONE) {
            judge_delay(&c, i, &e->health[i].delay_s);
        }
    }
    for (int i = 0; i < spectra->channels; i++) {
        e->health[i].fault = e->health[i].delay_s != 0 ? TYTO_FAULT_LATE : e->health[i].fault;
    }
    arena_release(&arena);
    return allocated;
}

static int loudest_bin(const struct spectra *spectra) {
    int loudest = 0;
    for (int bin = 1; bin < spectra->bins; bin++) {
        loudest =
            spectra_mean_power(spectra, bin) > spectra_mean_power(spectra, loudest) ? bin : loudest;
    }
    return loudest;
}

/* What a strong tone leaks into a bin has the phases of another wavelength. */
static bool is_own_sound(const struct spectra *spectra, int bin, int loudest, int channel) {
    double apart =
        fabs(spectra->frequency[bin] - spectra->frequency[loudest]) * spectra->block_seconds;
    return auto_power(spectra, bin, channel) > LEAKAGE_MARGIN *
                                                   auto_power(spectra, loudest, channel) *
                                                   window_leakage(spectra->lag_loss, apart);
}

/* -1 if a and b are opposed where the wavelength is too long for that, 1 if they agree, else 0. */
static int near_sign(const struct examination *e, int loudest, int a, int b) {
    const struct spectra *spectra = e->spectra;
    double highest = NEAR_PHASE * e->speed / (2 * PI * spacing(e, a, b)), along = 0, size = 0;
    double least =
        fmax(square(LEAST_COHERENCY), spectra->snapshots > 0 ? 6 / spectra->snapshots : 0);
    for (int bin = 0; bin < spectra->bins && spectra->frequency[bin] < highest; bin++) {
        double complex z =
            is_own_sound(spectra, bin, loudest, a) ? coherency(spectra, bin, a, b) : 0;
        along += norm2(z) > least ? norm2(z) * creal(z) : 0;
        size += norm2(z) > least ? norm2(z) * sqrt(norm2(z)) : 0;
    }
    return (along > 0.3 * size) - (along < -0.3 * size);
}

/* True if the neighbours hear one plane wave, and the channel its opposite. For a flat array. */
static bool opposes_wave(const struct examination *e, const double complex *wave, double wavelength,
                         int channel) {
    int nearest[WAVE_NEIGHBOURS], count = sound_neighbours(e, channel, WAVE_NEIGHBOURS, nearest);
    double energy = 0, best = 0, length[WAVE_NEIGHBOURS], gain[WAVE_NEIGHBOURS];
    for (int i = 0; i < count; i++) {
        energy += norm2(wave[nearest[i]]);
        gain[i] = 1.0 / count;
    }
    double own = norm2(wave[channel]) * count / energy;
    int steps = count < WAVE_NEIGHBOURS - 1
                    ? 0
                    : (int)ceil(6 * spacing(e, channel, nearest[count - 1]) / wavelength);
    if (steps == 0 || steps > MOST_WAVE_STEPS || !(own > 0.5 && own < 2)) {
        return false;
    }
    double complex predicted = 0, turn[WAVE_NEIGHBOURS];
    for (int x = -steps; x <= steps; x++) {
        for (int y = -steps; y <= steps; y++) {
            if (x * x + y * y > steps * steps) {
                continue;
            }
            for (int i = 0; i < count; i++) {
                tyto_point line =
                    point_minus(e->array->position[nearest[i]], e->array->position[channel]);
                length[i] = (x * line.x + y * line.y) / steps;
            }
            beam_kernels()->phasors(count, length, gain, wavelength, turn);
            double complex sum = 0;
            for (int i = 0; i < count; i++) {
                sum += turn[i] * wave[nearest[i]];
            }
            predicted = norm2(sum) > best ? sum : predicted;
            best = fmax(best, norm2(sum));
        }
    }
    return best * count > PLANE_WAVE_FIT * energy &&
           creal(predicted * conj(wave[channel])) < -0.85 * sqrt(best * norm2(wave[channel]));
}

/* One wave must carry most of the bin, or its pattern could be that of several. */
static int clearest_bin(const struct spectra *spectra, int loudest) {
    int clearest = -1;
    double most = 0.6;
    for (int bin = 0; bin < spectra->bins; bin += 1 + spectra->bins / 16) {
        double purity = is_own_sound(spectra, bin, loudest, 0) ? wave_purity(spectra, bin) : 0;
        clearest = purity > most ? bin : clearest;
        most = purity > most ? 1.2 * purity : most;
    }
    return clearest;
}

void find_inverted_channels(const struct examination *e) {
    const struct spectra *spectra = e->spectra;
    bool inverted[MAX_CHANNELS] = {0};
    int loudest = loudest_bin(spectra);
    int bin = spectra->channels > WAVE_NEIGHBOURS + 1 ? clearest_bin(spectra, loudest) : -1;
    double complex wave[MAX_CHANNELS];
    if (bin >= 0) {
        strongest_wave(spectra, bin, wave);
    }
    for (int channel = 0; channel < spectra->channels; channel++) {
        int nearest[NEIGHBOURS], count = sound_neighbours(e, channel, NEIGHBOURS, nearest),
                                 told = 0, against = 0;
        for (int i = 0; i < count; i++) {
            int sign = near_sign(e, loudest, channel, nearest[i]);
            told += sign != 0;
            against += sign < 0;
        }
        inverted[channel] =
            told >= 2 && (against == 0 || told >= min_int(count, 3))
                ? 4 * against >= 3 * told
                : bin >= 0 && opposes_wave(e, wave, e->speed / spectra->frequency[bin], channel);
    }
    for (int i = 0; i < spectra->channels; i++) {
        e->health[i].fault = inverted[i] && e->health[i].fault == TYTO_FAULT_NONE
                                 ? TYTO_FAULT_INVERTED
                                 : e->health[i].fault;
    }
}
