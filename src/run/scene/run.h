/* Scenes from their inputs to their results and their files. */
#ifndef TYTO_RUN_SCENE_RUN_H
#define TYTO_RUN_SCENE_RUN_H

#include "result/scene_result.h"

/* The result has its number of scenes. It may be `whole` although some of them failed. */
tyto_status run_scenes(tyto_context *context, const tyto_input *inputs,
                       const tyto_scene_options *options, tyto_scene_result *result, bool *whole);

#endif
