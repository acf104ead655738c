/* The job of training a scene model. */
#ifndef TYTO_API_TRAIN_SCENE_H
#define TYTO_API_TRAIN_SCENE_H

#include "api/recorded_scenes.h"

/* Starts as zeros, and lasts as long as the run. */
struct scene_request_state {
    struct receiver receiver; /* no microphones unless named */
    bool new_classes;
    struct sound_bank sounds[2];
    struct scene_sampler sampler;
    struct sampler_failure failure;
};

struct scene_request {
    const tyto_scene_training *training;
    struct scene_request_state *state;
};

struct job scene_training_job(const struct scene_request *request);

#endif
