/* A second fit, for one bin whose sources' transfer functions are not quite the model's.
 *
 * The signal subspace holds the true transfers W, mixed: S = W P W^H. The first fit takes their
 * errors for noise. This one seeks the W that lies near the steering vectors and leaves P diagonal.
 * Each source's error is in proportion to its own amplitude, and that tells how sources too close
 * for the beam share their power. */
#ifndef TYTO_MAP_FIT_UNMIX_H
#define TYTO_MAP_FIT_UNMIX_H

#include "map/fit/refine.h"

/* Moves the model and writes the variances[axes][sources] of its positions. False, with nothing
 * changed, unless transfer errors are what limits the fit. Check the arena. */
bool unmix(struct arena *arena, const struct refiner *refiner, struct fit_model *model,
           double *variances);

#endif
