/* A file in which one talker speaks. */
#ifndef TYTO_INPUT_VOICE_CLIP_H
#define TYTO_INPUT_VOICE_CLIP_H

#include "base/context.h"
#include "scene/recognise/speaker.h"

/* Writes voice[VOICE_SIZE], of unit length. */
tyto_status read_voice_clip(tyto_context *context, const struct speaker_network *network,
                            const char *path, float *voice);

#endif
