/* Capture from an ALSA device, on a thread of its own. */
#ifndef TYTO_CLI_LIVE_CAPTURE_H
#define TYTO_CLI_LIVE_CAPTURE_H

#include "tyto/tyto.h"

/* Opens the device that the input's path names, and makes the input read from it; or exits. What
 * the input and the array leave unsaid comes from a known device. */
void capture_open(tyto_context *context, tyto_input *input, tyto_array_options *array);

/* Reports the overruns. False if the device was lost. */
bool capture_close(void);

#endif
