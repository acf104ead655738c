/* The steering vectors for some channels of an array. They take long to prepare, so they are kept.
 */
#ifndef TYTO_RUN_SCENE_FRONT_END_H
#define TYTO_RUN_SCENE_FRONT_END_H

#include "scene/objects/inference.h"

/* An array as a model may hear it: one receiver, or an open and a rigid one. */
struct listening_array {
    const struct scene_model *model;
    int baffles; /* 0 for a blind model, which still has the first receiver */
    struct receiver receiver[MAX_BAFFLES];
};

/* The receiver of the channels that are heard. If those are all, they may come in another order. */
struct receiver heard_part(const struct receiver *whole, const int *channel, int count);

/* All zero is empty. Release its arena at the end. */
struct front_end_cache {
    struct arena arena;
    struct front_end front_end;
    struct receiver receiver;
};

/* Fills the cache for those channels, unless it has them. False if memory runs out. */
bool prepare_front_end(const struct listening_array *array, const int *channel, int count,
                       struct front_end_cache *cache);

#endif
