#include "dsp/spectra.h"

double spectra_mean_power(const struct spectra *spectra, int bin) {
    const double complex *matrix = spectra_matrix(spectra, bin);
    double sum = 0;
    for (int i = 0; i < spectra->channels; i++) {
        sum += creal(matrix[i * spectra->channels + i]);
    }
    return sum / spectra->channels;
}

bool spectra_channel_is_silent(const struct spectra *spectra, int channel) {
    for (int bin = 0; bin < spectra->bins; bin++) {
        const double complex *row = spectra_matrix(spectra, bin) + channel * spectra->channels;
        for (int j = 0; j < spectra->channels; j++) {
            if (row[j] != 0) {
                return false;
            }
        }
    }
    return true;
}

void matrix_pick(const double complex *from, int size, const int *kept, const double *gain,
                 int count, double complex *to) {
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++) {
            to[i * count + j] = from[kept[i] * size + kept[j]] * (gain ? gain[i] * gain[j] : 1);
        }
    }
}

void spectra_keep_channels(struct spectra *spectra, const int *kept, int count) {
    for (int bin = 0; bin < spectra->bins; bin++) {
        matrix_pick(spectra_matrix(spectra, bin), spectra->channels, kept, NULL, count,
                    spectra->matrix + (size_t)bin * count * count);
    }
    spectra->channels = count;
}

struct spectra spectra_copy(struct arena *arena, const struct spectra *spectra) {
    struct spectra copy = *spectra;
    copy.frequency = COPY(arena, spectra->frequency, spectra->bins);
    copy.matrix =
        COPY(arena, spectra->matrix, (size_t)spectra->bins * spectra->channels * spectra->channels);
    copy.padding = spectra->padding ? COPY(arena, spectra->padding, spectra->bins) : NULL;
    return copy;
}
