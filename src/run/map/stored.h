/* Cases from stored matrices. */
#ifndef TYTO_RUN_MAP_STORED_H
#define TYTO_RUN_MAP_STORED_H

#include "run/map/case.h"

/* The plan and the CSM go into `arena`, with every channel that is wired. */
tyto_status load_stored(const struct map_input *input, struct arena *arena, struct arena *scratch,
                        int index, struct loaded_case *loaded);

/* Says if stored matrices fit a source far better when they are conjugated. */
tyto_status check_phase_sign(const struct map_input *input, const struct loaded_case *loaded);

#endif
