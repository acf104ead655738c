/* The INPUT operands, and the options that describe them. */
#ifndef TYTO_CLI_INPUTS_H
#define TYTO_CLI_INPUTS_H

#include "session.h"

extern const struct flags input_flags, join_flags, device_flags;

/* Call before session_begin. For standard input or a device, the default format becomes JSON lines,
 * and a signal ends the input, not the work. */
const tyto_input *describe_inputs(const char *command, int *count, char **paths);
/* Call after it, and before the array is used. */
void open_device(tyto_context *context, tyto_array_options *array);

#endif
