/* Whether a spherical array is open or rigid. */
#ifndef TYTO_MAP_BAFFLE_H
#define TYTO_MAP_BAFFLE_H

#include "array/propagation.h"
#include "dsp/csm.h"

/* Whether plane waves round the field's sphere fit the spectra better than in free field. */
bool sounds_rigid(const struct sound_field *field, const struct csm *csm);

#endif
