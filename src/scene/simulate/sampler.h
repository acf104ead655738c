/* Simulated scenes for training. */
#ifndef TYTO_SCENE_SIMULATE_SAMPLER_H
#define TYTO_SCENE_SIMULATE_SAMPLER_H

#include "scene/dataset.h"
#include "scene/simulate/measured_room.h"
#include "scene/simulate/sounds.h"

struct sampler_plan {
    const struct sound_bank *sounds[2]; /* for training, and for validation */
    const struct scene_model *model;
    const struct receiver *receiver; /* NULL for a blind model's own, or else for many */
    struct room_bank rooms;
    int scenes; /* only so many different ones, without augmentation; 0 for no end */
};

/* Check the arena. */
struct scene_sampler simulated_sampler(struct arena *arena, int threads,
                                       const struct sampler_plan *plan);

#endif
