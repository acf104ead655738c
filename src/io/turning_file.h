/* Tables of an array's yaw, pitch and roll over time. */
#ifndef TYTO_IO_TURNING_FILE_H
#define TYTO_IO_TURNING_FILE_H

#include "array/turning.h"
#include "base/arena.h"
#include "base/context.h"

tyto_status read_turning(tyto_context *context, struct arena *arena, const char *path,
                         struct turning *turning);

#endif
