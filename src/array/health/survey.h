/* What a sample of the sound offers for testing channels, and how pairs of them correlate. */
#ifndef TYTO_ARRAY_HEALTH_SURVEY_H
#define TYTO_ARRAY_HEALTH_SURVEY_H

#include "array/geometry.h"
#include "array/health/sample.h"
#include "array/health/tuning.h"
#include "dsp/fft.h"

enum { NEAREST = 16, MOST_SMOOTH_BINS = 24 };

/* The correlation of two channels in time. Heights are shares of what a pure delay would give. */
struct link {
    bool known;
    float positive, negative; /* the peaks within the lags that the spacing allows */
    float beyond, lag_s;      /* the highest other peak, and by how much the first is later there */
    float chance;             /* the height that unrelated channels reach */
    float coherence;          /* the mean size, over the usual one */
};

struct survey {
    const struct field_sample *sample;
    const struct geometry *array;
    double speed;
    const bool *usable;      /* [channels]: not silent, stuck or a copy */
    const double *power;     /* [bins][channels] */
    int (*nearest)[NEAREST]; /* the usable ones, nearest first */
    int nearest_count;
    double *coherence; /* [bins]: the usual size among neighbours; 0 where there is no sound */
    double *noise;     /* [bins]: the usual power that a channel shares with no neighbour */
    double *level_db;  /* [channels]: the median over the sounding bins, from the usual level */
    int sounding;      /* bins with coherence */
    /* Those whose wavelength is long against the spacing, and how many of them sound. */
    int smooth[MOST_SMOOTH_BINS], smooth_count, smooth_sounding;

    struct fft *fft; /* NULL if the sound is too narrow for a correlation */
    int lags;
    float complex *fft_bins;
    float *correlation; /* [lags], of the last pair */
    struct link *links; /* [channels][channels] */
    double usual_peak;  /* of nearest neighbours; 0 unless it is clear, in sign too */
};

/* Set the members down to `power`; three channels must be usable. Check the arena. */
void survey_sound(struct arena *arena, struct survey *survey);

static inline double ratio_db(double ratio) {
    return 10 * log10(clamp(ratio, 1e-20, 1e20));
}

static inline double sinc(double x) {
    return x > 0 ? sin(x) / x : 1;
}

static inline double survey_power(const struct survey *s, int bin, int channel) {
    return s->power[(size_t)bin * s->sample->channels + channel];
}

static inline double survey_spacing(const struct survey *s, int a, int b) {
    return point_distance(s->array->position[a], s->array->position[b]);
}

static inline double survey_lag_seconds(const struct survey *s) {
    return s->sample->block_seconds / s->lags;
}

/* As `level_db`, from this bin on; NAN if none of those sounds. */
void survey_levels(const struct survey *survey, int first, double *level_db);

/* Fills `correlation`, if there is an `fft`. */
struct link correlate(const struct survey *survey, int a, int b);
/* The same, remembered. */
struct link survey_link(const struct survey *survey, int a, int b);

static inline bool link_is_late(struct link link) {
    return link.beyond > fmax(CLEAR_PEAK, link.chance) &&
           link.beyond > 1.25 * fmaxf(link.positive, link.negative);
}

#endif
