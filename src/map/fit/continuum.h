/* The level of an incoherent line or panel. Its points may lie farther apart than the beam is wide,
 * and then hear only a part of it, so each also stands for the patch round it. */
#ifndef TYTO_MAP_FIT_CONTINUUM_H
#define TYTO_MAP_FIT_CONTINUUM_H

#include "map/fit/case_fit.h"

static inline bool in_continuum(const struct role *role) {
    return role->extended && !role->radiator;
}

/* Writes the power in the task's band of each point that is part of one, averaged over the
 * microphones. False if memory runs out. */
bool continuum_powers(const struct case_fit *fit, const struct map_task *task, double *power);

#endif
