/* From a model, an array and an input's shape to a linker of its objects. */
#ifndef TYTO_RUN_SCENE_SETUP_H
#define TYTO_RUN_SCENE_SETUP_H

#include "array/channels.h"
#include "io/measurement.h"
#include "model/loaded_scene_model.h"
#include "run/scene/channel_monitor.h"
#include "run/scene/relay.h"
#include "scene/objects/linker.h"
#include "tyto/scene.h"

struct scene_input {
    const char *name; /* for messages */
    double rate;
    struct geometry geometry;
    struct wiring wiring;
    int channels;
    enum channel_order order;
    struct priors priors;
    bool has_sound;   /* Some sample so far was not zero. */
    FILE *spool;      /* for an input that is heard twice; or NULL */
    const char *note; /* on the array's shape; or NULL */
    struct channel_monitor selector;
};

/* Fills in the wiring. */
tyto_status wire_scene_input(tyto_context *context, const tyto_array_options *array,
                             struct scene_input *input);

/* The input and the cache must outlive the linker. */
tyto_status link_input(tyto_context *context, struct arena *arena, const tyto_scene_model *model,
                       const tyto_array_options *array, struct scene_input *input,
                       struct front_end_cache *cache, struct linker_sink sink,
                       struct linker **linker);

/* Files and streams both reach the linker through these. */
tyto_status scene_input_push(tyto_context *context, struct scene_input *input,
                             struct linker *linker, const float *samples, int count);
tyto_status scene_input_finish(tyto_context *context, struct scene_input *input,
                               struct linker *linker);

#endif
