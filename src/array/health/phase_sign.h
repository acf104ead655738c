/* Whether stored matrices have the sign of the phase that tyto's have. With the other, a source's
 * wave converges, on its mirror image through the array's axis. */
#ifndef TYTO_ARRAY_HEALTH_PHASE_SIGN_H
#define TYTO_ARRAY_HEALTH_PHASE_SIGN_H

#include "array/propagation.h"
#include "dsp/csm.h"

enum phase_sign { SIGN_PLAUSIBLE, SIGN_DOUBTFUL, SIGN_WRONG };

/* For sources near the plane at z. */
enum phase_sign test_phase_sign(const struct sound_field *field, double z, const struct csm *csm);

#endif
