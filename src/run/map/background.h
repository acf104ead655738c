/* Subtracts a run without the sources. */
#ifndef TYTO_RUN_MAP_BACKGROUND_H
#define TYTO_RUN_MAP_BACKGROUND_H

#include "run/map/case.h"

/* If the request has a background run. */
tyto_status subtract_background(const struct map_input *input, struct arena *arena,
                                struct loaded_case *loaded);

#endif
