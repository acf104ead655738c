#include "array/health.h"

#include "base/sorting.h"
#include "dsp/linalg.h"

#define DEAD_SHARE 1e-3   /* of the usual power, in every bin */
#define SAME_WITHIN 1e-7  /* of a channel's power, that its difference from a copy may have */
#define LEAST_SHARED 0.1  /* coherence beyond chance, for its absence to mean anything */
#define LONELY_SHARE 0.12 /* of the usual coherence */
enum { MOST_BINS = 32 };

static double channel_power(const struct spectra *spectra, int channel) {
    double sum = 0;
    for (int bin = 0; bin < spectra->bins; bin++) {
        sum += auto_power(spectra, bin, channel);
    }
    return sum;
}

/* In a single bin, a sound microphone may sit in a null, so there only silence counts. */
static void find_dead(const struct examination *e, const double *power) {
    int size = e->spectra->channels;
    double usual = quantile(power, size, size > 4 ? 0.75 : 1),
           least = (e->spectra->bins > 1 ? 1 : 0.03) * DEAD_SHARE * usual;
    for (int i = 0; i < size; i++) {
        if (e->health[i].fault == TYTO_FAULT_NONE &&
            (power[i] < least || (power[i] == 0 && quantile(power, size, 1) > 0))) {
            e->health[i].fault = TYTO_FAULT_DEAD;
        }
    }
}

static bool are_same(const struct spectra *spectra, const double *power, int a, int b) {
    double difference =
        fabs(power[a] - power[b]) < 1e-3 * power[a] ? power[a] + power[b] : INFINITY;
    for (int bin = 0; bin < spectra->bins && isfinite(difference); bin++) {
        difference -= 2 * creal(spectra_matrix(spectra, bin)[a * spectra->channels + b]);
    }
    return difference < SAME_WITHIN * power[a];
}

/* In a simulation without noise, microphones that lie alike towards the source are the same by
 * right. There the channels have nothing of their own. */
static bool is_noiseless(const struct examination *e, const double *power, int a) {
    const struct spectra *spectra = e->spectra;
    int twins = 0, coherent = 0;
    for (int b = 0; b < spectra->channels; b++) {
        double shared = 0;
        for (int bin = 0; bin < spectra->bins; bin++) {
            shared += auto_power(spectra, bin, a) * norm2(coherency(spectra, bin, a, b));
        }
        twins += are_same(spectra, power, a, b);
        coherent += shared > 0.995 * power[a];
    }
    return coherent > twins || twins == spectra->channels;
}

static void find_duplicates(const struct examination *e, const double *power) {
    for (int a = 0; a < e->spectra->channels; a++) {
        for (int b = 0; b < e->spectra->channels && e->health[a].fault == TYTO_FAULT_NONE; b++) {
            if (a != b && are_same(e->spectra, power, a, b) && !is_noiseless(e, power, a)) {
                e->health[a].fault = TYTO_FAULT_DUPLICATED;
                e->health[a].other = e->health[b].channel;
            }
        }
    }
}

/* Adds each channel's coherence with the one that it is most like, by the weight of the bin's usual
 * one. */
static void add_coherence(const struct spectra *spectra, int bin, double *sum, double *usual) {
    int size = spectra->channels;
    double inverse[MAX_CHANNELS], best[MAX_CHANNELS];
    for (int i = 0; i < size; i++) {
        inverse[i] = auto_power(spectra, bin, i) > 0 ? 1 / auto_power(spectra, bin, i) : 0;
    }
    double chance = (log(size) + 0.6) / (spectra->snapshots > 0 ? spectra->snapshots : INFINITY);
    for (int i = 0; i < size; i++) {
        const double complex *row = spectra_matrix(spectra, bin) + i * size;
        double most = 0;
        for (int j = 0; j < size; j++) {
            most = j != i && norm2(row[j]) * inverse[j] > most ? norm2(row[j]) * inverse[j] : most;
        }
        best[i] = most * inverse[i] - chance;
    }
    double median = quantile(best, size, 0.5),
           weight = median > fmax(LEAST_SHARED, 2 * chance) ? square(median) : 0;
    for (int i = 0; i < size; i++) {
        sum[i] += weight * best[i];
    }
    *usual += weight * median;
}

static void find_noise_only(const struct examination *e) {
    const struct spectra *spectra = e->spectra;
    double shared[MAX_CHANNELS] = {0}, usual = 0;
    /* The strongest bin of each stretch, so that a tone is not passed over. */
    for (int part = 0, parts = min_int(spectra->bins, MOST_BINS); part < parts; part++) {
        int chosen = part * spectra->bins / parts;
        for (int bin = chosen + 1; bin < (part + 1) * spectra->bins / parts; bin++) {
            chosen = spectra_mean_power(spectra, bin) > spectra_mean_power(spectra, chosen)
                         ? bin
                         : chosen;
        }
        add_coherence(spectra, chosen, shared, &usual);
    }
    for (int i = 0; i < spectra->channels && usual > 0; i++) {
        if (e->health[i].fault == TYTO_FAULT_NONE && shared[i] < LONELY_SHARE * usual) {
            e->health[i].fault = TYTO_FAULT_NOISE_ONLY;
        }
    }
}

bool examine_channels(const struct examination *e) {
    double power[MAX_CHANNELS] = {0};
    for (int i = 0; i < e->spectra->channels; i++) {
        power[i] = channel_power(e->spectra, i);
        e->health[i].level_db = 10 * log10(fmax(power[i], 0));
    }
    find_dead(e, power);
    find_duplicates(e, power);
    if (e->spectra->channels < 3 ||
        point_distance(e->array->position[0], e->array->position[1]) == 0) {
        return true;
    }
    find_noise_only(e);
    if (!find_late_channels(e)) {
        return false;
    }
    find_inverted_channels(e);
    return true;
}
