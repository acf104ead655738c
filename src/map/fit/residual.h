/* What a model leaves of all bins. Close bins have nearly the same steering vectors, so their
 * residuals are added up in sub-bands, each of which is as quick to beamform as one bin. */
#ifndef TYTO_MAP_FIT_RESIDUAL_H
#define TYTO_MAP_FIT_RESIDUAL_H

#include "map/fit/likelihood.h"

/* With P the inverse of a bin's model, a beam a hears a^H (P C P - P) a more than the a^H P a that
 * is expected of it. Each bin counts by its independent samples. */
struct sub_band {
    int first, end;                   /* bins of the CSM */
    bool is_tone;                     /* it is the one bin at a tone's peak */
    double samples, cycles_per_metre; /* summed over the bins, the latter times their samples */
    double complex *excess, *inverse; /* [M, M]; NULL where no faint points are sought */
};

struct residual {
    int bands;
    struct sub_band *band; /* rising */
};

/* Check the arena. */
struct residual residual_create(struct arena *arena, const struct fit_problem *problem);

void sub_band_clear(struct sub_band *band, int microphones);
/* Takes in the likelihood's one bin. The paths must be traced. */
void sub_band_add(struct sub_band *band, const struct likelihood *likelihood,
                  const struct fit_levels *levels);

static inline bool sub_band_is_filled(const struct sub_band *band) {
    return band->excess && band->samples > 0;
}

static inline double sub_band_wavelength(const struct sub_band *band) {
    return band->samples / band->cycles_per_metre;
}

/* Takes out all that a point with this steering vector could explain. */
void sub_band_deflate(struct sub_band *band, int microphones, const double complex *vector);

#endif
