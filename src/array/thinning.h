/* Picks a few microphones of many that tell directions nearly as well. */
#ifndef TYTO_ARRAY_THINNING_H
#define TYTO_ARRAY_THINNING_H

#include "array/receiver.h"

/* Cuts the rising list channel[count] down to at most `most`, and gives its new length. The first
 * stays. The others are chosen so that few pairs have the same spacing, since each spacing that
 * repeats strengthens a grating lobe. */
int thin_channels(const struct receiver *receiver, int *channel, int count, int most);

#endif
