/* Takes the room's share out of the points' powers.
 *
 * A beam also hears the speckle of all other sound, and a fitted power cannot fall below zero. So a
 * faint point gains from every bin, and most of all from the tones of others. Its own spectrum is
 * therefore taken to be smooth, except where it stands out of the speckle. */
#ifndef TYTO_MAP_FIT_LEVELS_H
#define TYTO_MAP_FIT_LEVELS_H

#include "map/fit/spectrum.h"

/* Fills each bin's `reading`, `own` and `variance`, and the log-likelihood that each point gains
 * from tones of its own. The model's paths must be traced. False if memory runs out. */
bool remove_room_share(struct arena *arena, const struct selection *selection,
                       struct bin_powers *spectrum, double *tone_gain);

#endif
