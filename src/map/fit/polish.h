/* The last stage of a fit: the sources that only the eigenvalues show, and the uncertainties. */
#ifndef TYTO_MAP_FIT_POLISH_H
#define TYTO_MAP_FIT_POLISH_H

#include "map/fit/select.h"

/* Writes each source's uncertainty. Check the arena. */
void polish(struct arena *arena, struct selection *s, struct fit_model *model,
            tyto_point *uncertainty);

#endif
