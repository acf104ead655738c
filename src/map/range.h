/* The distance of the sources, from the curvature of their waves. */
#ifndef TYTO_MAP_RANGE_H
#define TYTO_MAP_RANGE_H

#include "array/propagation.h"
#include "base/arena.h"
#include "dsp/csm.h"

/* The z, beyond the array, at which a beam can be focused on the most power. NAN if memory runs
 * out. */
double sharpest_plane(const struct sound_field *field, const struct csm *csm);

#endif
