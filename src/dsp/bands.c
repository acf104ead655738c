#include "dsp/bands.h"

#include <math.h>

enum { LOWEST_THIRD = -24 };

static int thirds_in(tyto_band_width width) {
    return width == TYTO_BAND_OCTAVE ? 3 : 1;
}

int band_number(tyto_band_width width, double frequency) {
    return (int)lround(log2(frequency / 1000) * 3 / thirds_in(width));
}

struct band band_numbered(tyto_band_width width, int number) {
    static const double names[] = {1000, 1250, 1600, 2000, 2500, 3150, 4000, 5000, 6300, 8000};
    int thirds = thirds_in(width), third = number * thirds;
    int decade = (int)floor(third / 10.0);
    double name = names[third - 10 * decade];
    return (struct band){
        .name_hz = decade < 0 ? name / pow(10, -decade) : name * pow(10, decade),
        .low_hz = 1000 * exp2((2 * third - thirds) / 6.0),
        .high_hz = 1000 * exp2((2 * third + thirds) / 6.0),
    };
}

int third_index(double frequency) {
    return (int)clamp(band_number(TYTO_BAND_THIRD, frequency) - LOWEST_THIRD, 0, THIRDS - 1);
}

struct band third_at(int index) {
    return band_numbered(TYTO_BAND_THIRD, LOWEST_THIRD + index);
}

int nearest_bin(const double *frequency, int bins, double wanted) {
    int nearest = 0;
    for (int bin = 1; bin < bins; bin++) {
        if (fabs(frequency[bin] - wanted) < fabs(frequency[nearest] - wanted)) {
            nearest = bin;
        }
    }
    return nearest;
}

struct band band_of_bin(const double *frequency, int bin, double bin_width) {
    double centre = frequency[bin];
    return (struct band){.name_hz = centre,
                         .low_hz = centre - bin_width / 2,
                         .high_hz = centre + bin_width / 2,
                         .first = bin,
                         .count = 1,
                         .bin_width = 0};
}

void band_find_bins(struct band *band, const double *frequency, int bins, double bin_width) {
    band->bin_width = bin_width;
    band->first = band->count = 0;
    bool holds_a_centre = false;
    for (int bin = 0; bin < bins; bin++) {
        bool inside = frequency[bin] >= band->low_hz && frequency[bin] < band->high_hz;
        holds_a_centre |= inside;
        if (inside || (bin_width > 0 && band_weight(band, frequency[bin]) > 0)) {
            if (band->count == 0) {
                band->first = bin;
            }
            band->count++;
        }
    }
    if (!holds_a_centre) {
        band->count = 0;
    }
}

double band_weight(const struct band *band, double frequency) {
    if (band->bin_width == 0) {
        return 1;
    }
    double half = band->bin_width / 2;
    double overlap = fmin(frequency + half, band->high_hz) - fmax(frequency - half, band->low_hz);
    return fmax(overlap, 0) / band->bin_width;
}

double a_weighting_db(double frequency_hz) {
    return 10 * log10(a_weighting(frequency_hz));
}

double a_weighting(double frequency_hz) {
    double f2 = square(frequency_hz);
    return pow(10, 0.2) *
           square(square(12194.217 * f2) / ((f2 + square(20.599)) * (f2 + square(12194.217)) *
                                            sqrt((f2 + square(107.653)) * (f2 + square(737.862)))));
}
