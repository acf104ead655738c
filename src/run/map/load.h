/* Loads a case of either kind, and corrects or leaves out its faulty channels. */
#ifndef TYTO_RUN_MAP_LOAD_H
#define TYTO_RUN_MAP_LOAD_H

#include "run/map/case.h"

/* The plan and the CSM go into `arena`. */
tyto_status load_case(const struct map_input *input, struct arena *arena, int index,
                      struct loaded_case *loaded);

#endif
