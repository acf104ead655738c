/* A case of moving sources, as the matrices that they would give if they stood still. */
#ifndef TYTO_RUN_MAP_MOVING_H
#define TYTO_RUN_MAP_MOVING_H

#include "run/map/case.h"

/* For a case that has its plan and its corrected channels. Sets its spectra and its movement. */
tyto_status load_moving(const struct map_input *input, struct arena *arena, struct arena *scratch,
                        struct loaded_case *loaded);

#endif
