/* The analysis of one input of a call, from opening it to saving its results. */
#ifndef TYTO_RUN_SCENE_ANALYSIS_H
#define TYTO_RUN_SCENE_ANALYSIS_H

#include "output/scene/save.h"
#include "run/scene/setup.h"

struct scene_call {
    tyto_context *context;
    const tyto_scene_options *options;
    tyto_scene_result *result;
    struct arena *records; /* This holds what each input's record points to. */
    const tyto_input *inputs;
    struct scene_folder folder;
    struct geometry named;
    struct priors priors;
    struct front_end_cache *cache;
};

/* Frames stay those of the whole input, so that events can be compared with its labels. */
static inline int first_frame_of(const tyto_scene_options *options) {
    return (int)ceil(options->start_s * FRAME_RATE - 1e-6);
}

/* Fills the input's record in the result. */
tyto_status analyse_input(struct scene_call *call, int index);

#endif
