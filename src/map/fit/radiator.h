/* The level of a coherent source of some size. Its sound on the array is a pattern of lobes that
 * changes with frequency, which a few points outline but do not follow. */
#ifndef TYTO_MAP_FIT_RADIATOR_H
#define TYTO_MAP_FIT_RADIATOR_H

#include "map/fit/case_fit.h"

static inline size_t radiator_scratch_size(int microphones) {
    return (size_t)microphones * (2 * microphones + 3);
}

/* Its mean squared pressure at the reference in one bin of the CSM, with a ground's echo or
 * without. */
double radiator_power(const struct case_fit *fit, int source, int index, bool with_ground,
                      double complex *scratch);

#endif
