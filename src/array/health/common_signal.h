/* A signal that reaches all channels at once, as hum, crosstalk or a ground loop does. */
#ifndef TYTO_ARRAY_HEALTH_COMMON_SIGNAL_H
#define TYTO_ARRAY_HEALTH_COMMON_SIGNAL_H

#include "array/geometry.h"
#include "dsp/csm.h"

#define COMMON_SIGNAL                                                                              \
    "all channels share a signal without any delay, which is likely electrical. Unless a far "     \
    "source lies exactly on the array's axis, check the grounding, the supply and the cables"

/* Whether a notable share of the A-weighted power is flatter across the array than the wave of any
 * near source. A ring cannot tell that from a source on its axis, and finds none. */
bool has_common_signal(const struct geometry *array, double speed, const struct csm *csm);

#endif
