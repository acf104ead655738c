#include "model/job.h"

#include <string.h>

tyto_status job_open_model(tyto_context *context, struct arena *arena, const struct job *job,
                           const char *path, struct model_file *file) {
    if (path && strcmp(path, SHIPPED_NAME) != 0) {
        return model_open(context, arena, path, job->name, file);
    }
    TRY(safetensors_parse(context, arena, "the shipped model", job->shipped,
                          (uintptr_t)job->shipped_end - (uintptr_t)job->shipped, &file->tensors));
    return model_read_notes(context, arena, job->name, file);
}

tyto_status job_load(tyto_context *context, struct arena *arena, const struct job *job,
                     const struct model_file *file, struct learner *learner) {
    const char *bad = NULL;
    TRY(job->build(context, arena, job->request, file->notes.network, learner, &bad));
    return bad ? model_bad_field(context, file, bad)
               : model_read_weights(context, file, learner->weights);
}
