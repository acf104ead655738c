/* A scene model that is ready for inference. */
#ifndef TYTO_MODEL_LOADED_SCENE_MODEL_H
#define TYTO_MODEL_LOADED_SCENE_MODEL_H

#include "model/scene_model.h"
#include "scene/recognise/speaker.h"
#include "tyto/scene.h"

struct tyto_scene_model {
    struct arena arena;
    const char *name;
    const struct scene_model *network;
    struct speaker_network speaker;
    const char **label; /* of each class, as results have it */
    bool is_shipped;
};

/* As the public calls. */
tyto_status load_scene_model(tyto_context *context, const char *path, tyto_scene_model **model);
void destroy_scene_model(tyto_scene_model *model);

#endif
