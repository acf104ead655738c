#include "model/loaded_scene_model.h"
#include "io/json.h"
#include <stdlib.h>

static tyto_status load(tyto_context *context, const char *path, tyto_scene_model *model) {
    struct model_file file;
    struct learner learner;
    TRY(job_open_model(context, &model->arena, &scene_job, path, &file));
    TRY(job_load(context, &model->arena, &scene_job, &file, &learner));
    model->network = learner.job;
    model->name = valid_utf8(&model->arena, file.tensors.path);
    return model->name ? TYTO_OK : NO_MEMORY(context);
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
