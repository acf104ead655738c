/* The rules that join several of a mapping's options. options/map.c has each one's own bounds. */
#ifndef TYTO_RUN_MAP_OPTIONS_H
#define TYTO_RUN_MAP_OPTIONS_H

#include "input/bounds.h"

bool asks_for_motion(const tyto_map_options *options);
tyto_status check_map_options(tyto_context *context, const tyto_map_options *options);

#endif
