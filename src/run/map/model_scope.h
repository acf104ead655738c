/* Whether a mapping model was trained for an input. A refusal gives the command that trains one
 * that is. */
#ifndef TYTO_RUN_MAP_MODEL_SCOPE_H
#define TYTO_RUN_MAP_MODEL_SCOPE_H

#include "map/transformer.h"
#include "run/map/case.h"

/* Bands that the caller did not ask for are marked as beyond the model, and not refused. */
tyto_status place_model(const struct map_input *input, struct loaded_case *loaded,
                        struct placement *placement);

#endif
