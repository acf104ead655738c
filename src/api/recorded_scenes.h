/* Training scenes from files: recordings with DCASE labels and, if there are any, source images. */
#ifndef TYTO_API_RECORDED_SCENES_H
#define TYTO_API_RECORDED_SCENES_H

#include "api/scene_model.h"

#define MIXTURE_FOLDER "mix"
#define IMAGE_FOLDER "images"
#define LABEL_FOLDER "labels"
#define CLASS_LIST "classes.txt"
#define IMAGE_NAME "%s/source-%d.wav" /* of the scene's name and the source's number */

enum { SEARCH_DEPTH = 3 }; /* of folders, for recordings and labels */

/* From the folder's list, or else DCASE's. */
tyto_status name_recorded_classes(tyto_context *context, struct arena *arena, const char *folder,
                                  struct class_names *names);

/* Files are read while the run goes on. The first failure abandons it, and is noted here. */
struct sampler_failure {
    tyto_status status;
    char message[MESSAGE_SIZE];
};

tyto_status recorded_sampler(tyto_context *context, struct arena *arena,
                             const tyto_scene_training *training, const struct scene_model *model,
                             const struct receiver *receiver, struct sampler_failure *failure,
                             struct scene_sampler *sampler);

#endif
