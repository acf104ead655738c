/* Models and checkpoints. Both are safetensors files with a description in their metadata; a
 * checkpoint also has Adam's moments and the state of its run. */
#ifndef TYTO_MODEL_MODEL_FILE_H
#define TYTO_MODEL_MODEL_FILE_H

#include "io/safetensors.h"
#include "nn/trainer.h"

struct model_notes {
    const char *job; /* "map" or "scene" */
    json_t *network; /* whatever the job needs to build it and to draw its cases */
    json_t *runs;    /* a recipe and an outcome for each run that made the weights, oldest first */
};

struct model_file {
    struct safetensors tensors;
    struct model_notes notes;
};

/* Reads the notes of file->tensors. `job` may be NULL to accept any. */
tyto_status model_read_notes(tyto_context *context, struct arena *arena, const char *job,
                             struct model_file *file);
tyto_status model_open(tyto_context *context, struct arena *arena, const char *path,
                       const char *job, struct model_file *file);
/* For a job that finds `field` of its network unusable. */
tyto_status model_bad_field(tyto_context *context, const struct model_file *file,
                            const char *field);

/* Allocates the declared weights and fills them. */
tyto_status model_read_weights(tyto_context *context, const struct model_file *file,
                               struct weights *weights);
/* Of the latest run. */
tyto_status model_read_recipe(tyto_context *context, const struct model_file *file,
                              struct recipe *recipe);
tyto_status checkpoint_read_run(tyto_context *context, struct arena *arena,
                                const struct model_file *file, struct trainer *trainer);

/* `notes` lists the earlier runs only. A model has half precision. */
void print_model(struct text *bytes, const struct model_notes *notes, const struct trainer *trainer,
                 bool as_checkpoint);

#endif
