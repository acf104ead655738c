#include "model/loaded_scene_model.h"
#include "io/json.h"
#include "model/speaker_model.h"
#include <stdlib.h>

#define UNKNOWN_CLASS "unknown"

static tyto_status load(tyto_context *context, const char *path, tyto_scene_model *model) {
    struct model_file file;
    struct learner learner;
    TRY(job_open_model(context, &model->arena, &scene_job, path, &file));
    TRY(job_load(context, &model->arena, &scene_job, &file, &learner));
    TRY(load_speaker_network(context, &model->arena, &model->speaker));
    model->network = learner.job;
    model->name = valid_utf8(&model->arena, file.tensors.path);
    model->is_shipped = job_shipped_model(&scene_job, path) != NULL;
    int classes = model->network->design.classes;
    model->label = COPY(&model->arena, model->network->class_name, classes);
    for (int i = 0; model->label && i < classes; i++) {
        if (strcmp(model->label[i], OTHER_CLASS) == 0) {
            model->label[i] = UNKNOWN_CLASS;
        }
    }
    return model->name && model->label ? TYTO_OK : NO_MEMORY(context);
}

tyto_status load_scene_model(tyto_context *context, const char *path, tyto_scene_model **model) {
    *model = calloc(1, sizeof **model);
    tyto_status status = *model ? load(context, path, *model) : NO_MEMORY(context);
    if (status != TYTO_OK) {
        destroy_scene_model(*model);
        *model = NULL;
    }
    return status;
}

void destroy_scene_model(tyto_scene_model *model) {
    if (model) {
        arena_release(&model->arena);
        free(model);
    }
}
