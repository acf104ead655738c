/* The shipped speaker network. */
#ifndef TYTO_MODEL_SPEAKER_MODEL_H
#define TYTO_MODEL_SPEAKER_MODEL_H

#include "base/context.h"
#include "scene/recognise/speaker.h"

tyto_status load_speaker_network(tyto_context *context, struct arena *arena,
                                 struct speaker_network *network);

#endif
