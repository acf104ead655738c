/* From a model, an array and an input's shape to a follower of its objects. */
#ifndef TYTO_API_SCENE_SETUP_H
#define TYTO_API_SCENE_SETUP_H

#include "api/scene_model.h"
#include "api/scene_tuner.h"
#include "array/channels.h"
#include "io/measurement.h"
#include "scene/objects/follower.h"
#include "tyto/scene.h"

struct tyto_scene_model {
    struct arena arena;
    const char *name;
    const struct scene_model *network;
};

/* Steering vectors take long to prepare, so they serve as many inputs as they can. */
struct ear_cache {
    struct arena arena;
    struct ear ear;
    struct receiver receiver;
};

struct scene_input {
    const char *name; /* for messages */
    double rate;
    struct geometry geometry;
    struct wiring wiring;
    int channels;
    enum channel_order order;
    struct scene_tuner tuner;
};

/* Fills in the wiring. */
tyto_status wire_scene_input(tyto_context *context, const tyto_array_options *array,
                             struct scene_input *input);

/* The input and the cache must outlive the follower. */
tyto_status follow_input(tyto_context *context, struct arena *arena, const tyto_scene_model *model,
                         const tyto_array_options *array, struct scene_input *input,
                         struct ear_cache *cache, struct follower_sink sink,
                         struct follower **follower);

/* Files and streams both reach the follower through these. */
tyto_status scene_input_push(tyto_context *context, struct follower *follower, const float *samples,
                             int count);
tyto_status scene_input_finish(tyto_context *context, struct scene_input *input,
                               struct follower *follower);

tyto_direction public_direction(tyto_point direction);
tyto_object public_object(const struct follower *follower, int number);

/* Passes a follower's findings on to the caller. */
struct callback_relay {
    tyto_context *context;
    tyto_scene_callbacks callbacks;
    struct follower *follower;
};

struct follower_sink relay_sink(struct callback_relay *relay);

#endif
