/* The grid on which a case is mapped. */
#ifndef TYTO_RUN_MAP_GRID_CHOICE_H
#define TYTO_RUN_MAP_GRID_CHOICE_H

#include "run/map/case.h"

/* `field` has the microphones that the case uses. */
tyto_status choose_grid(const struct map_input *input, const struct sound_field *field,
                        const struct loaded_case *loaded, struct grid *grid);

#endif
