/* Recordings that cannot seek, and values in memory. */
#ifndef TYTO_IO_STREAM_H
#define TYTO_IO_STREAM_H

#include "io/measurement.h"

/* Reads up to `count` frames; none at the end. */
typedef tyto_status (*block_reader)(void *user, float *samples, int count, int *got);

/* The measurement needs its channels and its rate. */
tyto_status stream_open(tyto_context *context, struct arena *arena, block_reader read, void *user,
                        struct measurement *measurement);

tyto_status memory_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                        struct measurement *measurement);

#endif
