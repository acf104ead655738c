/* The sound on which channels are tested: spectra of some blocks of a recording, or stored
 * matrices. */
#ifndef TYTO_ARRAY_HEALTH_SAMPLE_H
#define TYTO_ARRAY_HEALTH_SAMPLE_H

#include "dsp/csm.h"

struct field_sample {
    int channels, bins;
    const double *frequency;
    double block_seconds, snapshots; /* 0 if unknown */
    /* [bins]: what is there is only leakage from a higher tone, with the phases of another
     * wavelength. May be NULL. */
    const bool *leaked;

    const struct csm *stored;   /* or else: */
    const float *value;         /* [channels][bins][capacity][real, imaginary] */
    int capacity, first, count; /* blocks */
};

static inline const float *sample_values(const struct field_sample *s, int bin, int channel) {
    return s->value + 2 * (((size_t)channel * s->bins + bin) * s->capacity + s->first);
}

static inline double sample_real_cross(const struct field_sample *s, int bin, int a, int b) {
    if (s->stored) {
        return creal(csm_matrix(s->stored, bin)[a * s->channels + b]);
    }
    const float *x = sample_values(s, bin, a), *y = sample_values(s, bin, b);
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < 2 * s->count; i++) {
        sum += x[i] * y[i];
    }
    return sum;
}

/* E[p_a conj(p_b)], in any unit. */
static inline double complex sample_cross(const struct field_sample *s, int bin, int a, int b) {
    if (s->stored) {
        return csm_matrix(s->stored, bin)[a * s->channels + b];
    }
    const float *x = sample_values(s, bin, a), *y = sample_values(s, bin, b);
    float imaginary = 0;
#pragma omp simd reduction(+ : imaginary)
    for (int i = 0; i < s->count; i++) {
        imaginary += x[2 * i + 1] * y[2 * i] - x[2 * i] * y[2 * i + 1];
    }
    return CMPLX(sample_real_cross(s, bin, a, b), imaginary);
}

#endif
