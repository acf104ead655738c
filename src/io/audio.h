/* Audio files and folders of them, as recordings. */
#ifndef TYTO_IO_AUDIO_H
#define TYTO_IO_AUDIO_H

#include "io/measurement.h"

/* A pipe becomes a stream. */
tyto_status audio_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                       struct measurement *measurement);
/* Opens measurement->path. Its mono files are the channels, in natural order. */
tyto_status audio_open_folder(tyto_context *context, struct arena *arena,
                              struct measurement *measurement);

#endif
