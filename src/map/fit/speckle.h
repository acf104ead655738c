/* The evidence for a source at some place, from the residual of all bins.
 *
 * A room, the microphones' errors and their noise all make a map speckled. No count of samples is
 * assumed for that: each statistic is set against its own spread over many other directions. */
#ifndef TYTO_MAP_FIT_SPECKLE_H
#define TYTO_MAP_FIT_SPECKLE_H

#include "map/fit/areas.h"
#include "map/fit/spectrum.h"

/* Of the cube root of a beam's power, which is nearly normal (Wilson and Hilferty, 1931). */
struct spread {
    double median, deviation;
};

/* Sub-bands that are beamformed together: half an octave, or one tone that no point explains. */
struct layer {
    int first, end;  /* sub-bands of the residual */
    double expected; /* what a usual beam has of their inverses */
    double weight;   /* one over the variance of the layer's map */
    struct spread spread;
    double wavelength; /* the shortest */
};

enum { MOST_BANDS = 16, MOST_TONES = 32, MOST_LAYERS = MOST_BANDS + MOST_TONES };

struct speckle {
    const struct selection *selection;
    const struct residual *residual;
    int bands, layers; /* the tones come after the bands */
    struct layer layer[MOST_LAYERS];
    struct spread run[MOST_BANDS][MOST_BANDS]; /* [first band][last band] */
    struct scan_area directions;               /* over which the spreads are measured */
    float *matrices;                           /* [sub-bands], packed */
    float *vectors;                            /* two tiles per thread */
};

/* Check the arena. It has no layers if the residual has no matrices. */
void speckle_create(struct arena *arena, const struct selection *s,
                    const struct bin_powers *spectrum, const struct residual *residual,
                    struct speckle *speckle);

/* Packs the residual's matrices, after they have changed. */
void speckle_load(struct speckle *speckle);
/* Measures the spreads. Check the arena. */
void speckle_calibrate(struct arena *arena, struct speckle *speckle);

/* Writes what the layer's beams hear beyond the expected, as a share of that, for each place of the
 * area's grid that is scanned. */
void speckle_beamform(const struct speckle *speckle, int layer, const struct scan_area *area,
                      float *map);

/* The same within 1 % of the peak, and far sooner for a large area. Check the arena. */
void speckle_scan(struct arena *arena, const struct speckle *speckle, int layer,
                  const struct scan_area *area, float *map);

struct speckle_evidence {
    double gain; /* in log-likelihood */
    /* These are of the run of bands, or of the tone, that gives most of it. */
    double wavelength;
    double excess;  /* what the beam hears beyond a usual one, as a share of the expected */
    int first, end; /* bins of the CSM */
};

/* From one place's value in each layer's map. */
struct speckle_evidence speckle_evidence(const struct speckle *speckle, const float *values);

/* The share of the expected beam that a source must add, to reach this gain. */
double excess_for_gain(struct spread spread, double gain);

#endif
