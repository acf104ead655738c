/* The room's share of the bins that cannot show it.
 *
 * At long wavelengths the points' beams cover most directions, so the fit takes reverberation for
 * their sound. Its share of all sound changes slowly with frequency, and is carried over from the
 * nearest bins that do show it. */
#ifndef TYTO_MAP_FIT_REVERBERATION_H
#define TYTO_MAP_FIT_REVERBERATION_H

#include "map/fit/spectrum.h"

/* Whether, where the points are heard, much is left that is not the microphones' own noise. */
bool is_reverberant(const struct csm *csm, const struct bin_powers *spectrum, int points);

/* Replaces those bins' readings, in a room or where the fit has run away. The model's paths must be
 * traced. Check the arena. */
void read_covered_bins(struct arena *arena, const struct selection *s, struct bin_powers *spectrum);

#endif
