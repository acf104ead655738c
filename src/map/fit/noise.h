/* Fits the bins' whitening to what a model leaves. The model needs refining afterwards. */
#ifndef TYTO_MAP_FIT_NOISE_H
#define TYTO_MAP_FIT_NOISE_H

#include "map/fit/likelihood.h"

/* True if any weights have changed. Check the arena. */
bool weigh_microphones(struct arena *arena, struct likelihood *likelihood, struct fit_model *model);

void fit_diffuse_field(struct likelihood *likelihood, struct fit_model *model);

#endif
