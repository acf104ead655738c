/* Sorts a fit's points into sources, their parts and their echoes. */
#ifndef TYTO_MAP_FIT_ROLES_H
#define TYTO_MAP_FIT_ROLES_H

#include "map/fit/points.h"

/* Writes one role for each point of the model, and takes reverberation out of their own powers.
 * False if memory runs out. */
bool assign_roles(struct arena *arena, const struct selection *s, struct bin_powers *spectrum,
                  const double *tone_gain, struct role *roles);

#endif
