/* How well the audio of a scene's objects matches its sources' images. */
#ifndef TYTO_RUN_SCORE_SEPARATION_H
#define TYTO_RUN_SCORE_SEPARATION_H

#include "base/arena.h"
#include "base/context.h"
#include "result/scores.h"

/* `images` is a folder with a file for each source, and `objects` one that tyto_scene_inputs wrote.
 * The mixture stands in for a missing object. */
tyto_status tally_separation(tyto_context *context, struct arena *arena, const char *mixture,
                             const char *images, const char *objects,
                             struct separation_tally *tally);

#endif
