#include "model/loaded_scene_model.h"

tyto_status tyto_scene_model_load(tyto_context *context, const char *path,
                                  tyto_scene_model **model) {
    context_begin(context);
    return load_scene_model(context, path, model);
}

void tyto_scene_model_destroy(tyto_scene_model *model) {
    destroy_scene_model(model);
}

int tyto_scene_class_count(const tyto_scene_model *model) {
    return model->network->design.classes;
}

const char *tyto_scene_class_name(const tyto_scene_model *model, int index) {
    return index >= 0 && index < tyto_scene_class_count(model) ? model->label[index] : NULL;
}
