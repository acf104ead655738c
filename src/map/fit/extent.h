/* Whether a model's points stand for something other than independent point sources. */
#ifndef TYTO_MAP_FIT_EXTENT_H
#define TYTO_MAP_FIT_EXTENT_H

#include "map/fit/likelihood.h"

/* True if the model has strong sources that the matrices have no eigenvalues for. */
bool has_coherent_sources(struct likelihood *likelihood, const struct fit_model *model);

/* A continuous source is fitted by points at even steps, each just resolved from the next. */
bool looks_extended(const struct fit_problem *problem, const struct fit_model *model,
                    bool coherent);

#endif
