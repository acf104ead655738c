#include "harness.h"
#include "model/map_model.h"
#include "model/scene_model.h"

#include <string.h>

tyto_status read_fuzzed(tyto_context *context, struct arena *arena, const char *path) {
    struct model_file file;
    struct learner learner;
    struct recipe recipe;
    TRY(model_open(context, arena, path, NULL, &file));
    TRY(job_load(context, arena, strcmp(file.notes.job, map_job.name) == 0 ? &map_job : &scene_job,
                 &file, &learner));
    return model_read_recipe(context, &file, &recipe);
}
