/* Choosing the reader for an input. */
#ifndef TYTO_INPUT_OPEN_H
#define TYTO_INPUT_OPEN_H

#include "io/measurement.h"

/* Tells the format by content. The input stays open until the arena is released. */
tyto_status measurement_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                             struct measurement *measurement);

#endif
