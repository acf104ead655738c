/* Training scene networks: from scenes to batches, and the loss. A shard is one scene. */
#ifndef TYTO_SCENE_DATASET_H
#define TYTO_SCENE_DATASET_H

#include "nn/learner.h"
#include "scene/model.h"

struct scene_order {
    int frames; /* at most */
    bool validation;
    int most_sources;
    int images; /* the channels whose images are wanted, if the sampler has any */
    struct random *random;
};

/* Simulated or recorded. `draw` is called from many threads, and gives the array's manifold, which
 * is NULL for a blind network. */
struct scene_sampler {
    const struct manifold *(*draw)(const void *source, struct tape *tape,
                                   const struct scene_order *order, struct labelled_scene *scene);
    /* NULL if the sampler has no dry sounds. */
    void (*draw_examples)(const void *source, struct tape *tape, const struct scene_order *order,
                          struct batch *batch);
    const void *source;
};

struct learner scene_learner(struct scene_model *model);

#endif
