/* Scene models, to and from their descriptions. */
#ifndef TYTO_MODEL_SCENE_MODEL_H
#define TYTO_MODEL_SCENE_MODEL_H

#include "input/sound_folder.h"
#include "model/job.h"
#include "scene/dataset.h"

/* Enough to load a model, whose learner has a `struct scene_model` as its job. */
extern const struct job scene_job;

/* All write into the description, and return it or NULL. */
json_t *describe_design(json_t *network, const struct scene_design *design);
json_t *describe_classes(json_t *network, struct class_names names);
json_t *describe_receiver(json_t *network, const struct receiver *receiver);

bool same_receivers(const struct receiver *a, const struct receiver *b);

#endif
