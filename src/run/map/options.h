/* What a mapping's options must be, whatever its inputs. */
#ifndef TYTO_RUN_MAP_OPTIONS_H
#define TYTO_RUN_MAP_OPTIONS_H

#include "base/context.h"
#include "tyto/map.h"

enum { MIN_BLOCK = 16, MAX_BLOCK = 1 << 17 };

bool asks_for_motion(const tyto_map_options *options);
tyto_status check_map_options(tyto_context *context, const tyto_map_options *options);

#endif
