/* A mapping from its inputs to its result and its files. */
#ifndef TYTO_RUN_MAP_RUN_H
#define TYTO_RUN_MAP_RUN_H

#include "result/map_result.h"

/* As tyto_map_inputs, for at least one input. */
tyto_status run_mapping(tyto_context *context, const tyto_input *inputs, int input_count,
                        const tyto_map_options *options, tyto_map_result **result);

#endif
