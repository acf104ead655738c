/* The powers of the chosen points in every bin of the CSM. */
#ifndef TYTO_MAP_FIT_SPECTRUM_H
#define TYTO_MAP_FIT_SPECTRUM_H

#include "map/fit/residual.h"
#include "map/fit/select.h"

/* What beams without a source hear beyond the model, in half an octave round a bin, as shares of
 * what the model expects. Both are 0 where the array has too few beams to tell. */
struct beam_speckle {
    double mean, deviation;
};

/* What one bin says of one point's own power. */
struct reading {
    double power;      /* unbiased, and so perhaps negative */
    double background; /* that the room and the other points add to its beam */
    double samples;    /* independent ones, of that */
};

/* Powers are means over the microphones, in the input's unit. */
struct bin_powers {
    bool fitted;  /* false for a bin that is not usable, which has nothing else */
    bool covered; /* the points' beams cover so much of a room that its share was carried over */
    bool tonal;   /* it lies in the main lobe of a tone */
    double wavelength, reflection;
    double noise, diffuse, samples; /* `diffuse` is that field's share of the noise */
    struct beam_speckle speckle;
    double *power;           /* [points] */
    struct reading *reading; /* [points] */
    double *own;             /* [points]: the powers without the room's share */
    double *variance;        /* [points]: of those */
    double *expected;        /* [points]: h^H R^-1 h */
    double complex *excess;  /* [points, points]: h_i^H R^-1 (C - R) R^-1 h_j */
};

/* The share of a point's best beam that is its own sound. */
static inline double clarity(const struct bin_powers *bin, int point) {
    return bin->power[point] * bin->expected[point];
}

/* The log-likelihood that the bin gains from the point's own power. */
static inline double bin_gain(const struct bin_powers *bin, int point) {
    const struct reading *reading = &bin->reading[point];
    return bin->fitted ? reading->samples * beam_gain(1 + bin->own[point] / reading->background)
                       : 0;
}

/* One for each bin of the CSM; NULL if memory runs out, or the task is cancelled. It starts
 * from an `earlier` spectrum of the model's first points. Without one, it fills the residual. */
struct bin_powers *fit_spectrum(struct arena *arena, const struct selection *s,
                                const struct residual *residual, const struct bin_powers *earlier,
                                int earlier_points);

/* Writes the bins before `end`, up to FIT_MAX_BINS of them, in which the model leaves far more than
 * it does in those that it was chosen on, and counts them. */
int overlooked_bins(const struct fit_problem *problem, const struct bin_powers *spectrum, int end,
                    int *index);

#endif
