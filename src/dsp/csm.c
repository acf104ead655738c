#include "dsp/csm.h"

#include "dsp/bands.h"
#include "dsp/linalg.h"

#include <string.h>

double csm_mean_power(const struct csm *csm, int bin) {
    const double complex *matrix = csm_matrix(csm, bin);
    double sum = 0;
    for (int i = 0; i < csm->channels; i++) {
        sum += creal(matrix[i * csm->channels + i]);
    }
    return sum / csm->channels;
}

double csm_third_power(const struct csm *csm, int third) {
    double sum = csm->thirds ? 0 : NAN;
    for (int i = 0; csm->thirds && i < csm->channels; i++) {
        sum += csm->thirds[i * THIRDS + third];
    }
    return sum / csm->channels;
}

void csm_scale_channels(struct csm *csm, const double *factor) {
    int size = csm->channels;
    for (size_t row = 0; row < (size_t)csm->bins * size; row++) {
        for (int j = 0; j < size; j++) {
            csm->matrix[row * size + j] *= factor[row % size] * factor[j];
        }
    }
    for (int i = 0; csm->thirds && i < size * THIRDS; i++) {
        csm->thirds[i] *= square(factor[i / THIRDS]);
    }
}

void csm_scale(struct csm *csm, double factor) {
    double each[MAX_CHANNELS] = {0};
    for (int i = 0; i < csm->channels; i++) {
        each[i] = sqrt(factor);
    }
    csm_scale_channels(csm, each);
}

void matrix_pick(const double complex *from, int size, const int *kept, const double *gain,
                 int count, double complex *to) {
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++) {
            to[i * count + j] = from[kept[i] * size + kept[j]] * (gain ? gain[i] * gain[j] : 1);
        }
    }
}

void csm_keep_channels(struct csm *csm, const int *kept, int count) {
    for (int bin = 0; bin < csm->bins; bin++) {
        matrix_pick(csm_matrix(csm, bin), csm->channels, kept, NULL, count,
                    csm->matrix + (size_t)bin * count * count);
    }
    for (int i = 0; csm->thirds && i < count * THIRDS; i++) {
        csm->thirds[i] = csm->thirds[kept[i / THIRDS] * THIRDS + i % THIRDS];
    }
    csm->channels = count;
}

struct csm csm_copy(struct arena *arena, const struct csm *csm, const bool *kept) {
    size_t entries = (size_t)csm->channels * csm->channels, count = 0;
    for (int bin = 0; bin < csm->bins; bin++) {
        count += !kept || kept[bin];
    }
    struct csm copy = *csm;
    copy.bins = 0;
    copy.frequency = NEW(arena, double, count);
    copy.matrix = NEW(arena, double complex, count *entries);
    copy.thirds = csm->thirds && !kept ? COPY(arena, csm->thirds, csm->channels * THIRDS) : NULL;
    copy.padding = csm->padding ? NEW(arena, double, count) : NULL;
    for (int bin = 0; bin < csm->bins && !arena->failed; bin++) {
        if (kept && !kept[bin]) {
            continue;
        }
        if (copy.padding) {
            copy.padding[copy.bins] = csm->padding[bin];
        }
        memcpy(csm_matrix(&copy, copy.bins), csm_matrix(csm, bin), entries * sizeof *copy.matrix);
        copy.frequency[copy.bins++] = csm->frequency[bin];
    }
    return copy;
}

void strongest_wave(const struct csm *csm, int bin, double complex *wave) {
    int size = csm->channels, loudest = 0;
    double complex next[MAX_CHANNELS];
    for (int i = 0; i < size; i++) {
        if (auto_power(csm, bin, i) > auto_power(csm, bin, loudest)) {
            loudest = i;
        }
    }
    memcpy(next, csm_matrix(csm, bin) + loudest * size, size * sizeof *wave);
    for (int round = 0; round < 6; round++) {
        double scale = 1 / sqrt(real_dot(next, next, size) + 1e-300);
        for (int i = 0; i < size; i++) {
            wave[i] = scale * next[i];
        }
        multiply(AS_IS, AS_IS, size, 1, size, 1, csm_matrix(csm, bin), wave, 0, next);
    }
}

double wave_purity(const struct csm *csm, int bin) {
    const double complex *matrix = csm_matrix(csm, bin);
    double trace = csm->channels * csm_mean_power(csm, bin);
    return trace > 0 ? real_dot(matrix, matrix, csm->channels * csm->channels) / square(trace) : 0;
}
