/* A source that is no monopole, such as a loudspeaker or a small panel, is louder on some parts of
 * the array than on others. The fit gives its mean. */
#ifndef TYTO_MAP_FIT_DIRECTIVITY_H
#define TYTO_MAP_FIT_DIRECTIVITY_H

#include "map/fit/likelihood.h"

/* The factor from the fitted power to that at the reference. It is 1 unless the source stands alone
 * and its gain over the array is clearly a smooth one. The model's paths must be traced. */
double directivity_at_reference(const struct likelihood *likelihood, const struct fit_model *model,
                                int source);

#endif
