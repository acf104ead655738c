/* Whether the data support one more point. */
#ifndef TYTO_MAP_FIT_EVIDENCE_H
#define TYTO_MAP_FIT_EVIDENCE_H

#include "map/fit/likelihood.h"

/* How many times over this many bins tell the same: they share the room and the microphones. */
double redundancy(int bins);

/* The log-likelihood that a beam gains from a point of its own, per sample, if it hears `ratio`
 * times what the model expects. */
static inline double beam_gain(double ratio) {
    return ratio > 1 ? ratio - 1 - log(ratio) : 0;
}

/* The same for a point that the model has, with its power and h^H R^-1 h. */
static inline double own_gain(double power, double expected) {
    return beam_gain(1 / fmax(1 - power * expected, 1e-12));
}

/* Whether a rest with so many samples is a few waves, and not the microphones' own noise. */
bool is_few_waves(const struct csm *csm, double samples);

/* The joint worth of the bins' gains in log-likelihood, whether a tone gives one or a noise gives
 * all. Sorts them. */
double pooled_gain(double *gains, int count);

/* What short blocks smear of a model's points, which another point near them could absorb. */
struct smear {
    int points;
    double share[FIT_MAX_POINTS];
    tyto_point bearing[FIT_MAX_POINTS];
    double aperture;
};

/* The paths must be the model's. */
struct smear smear_of(const struct fit_problem *problem, const struct fit_model *model,
                      const struct paths *paths);
/* The power that a point with this bearing must explain, to be more than the smear of these. */
double smear_limit(const struct smear *smear, tyto_point towards, const double *powers,
                   double wavelength);

/* The log-likelihood that the larger model gains, as a multiple of what chance would give it:
 * above 1, its extra point is real. Both models must be assessed. */
double evidence_for(struct likelihood *likelihood, const struct fit_model *larger,
                    const struct fit_model *smaller, int extra);

#endif
