/* The linker's findings in the public types, and their way to the caller. */
#ifndef TYTO_RUN_SCENE_RELAY_H
#define TYTO_RUN_SCENE_RELAY_H

#include "base/context.h"
#include "model/loaded_scene_model.h"
#include "scene/objects/linker.h"
#include "tyto/scene.h"

tyto_direction public_direction(tyto_point direction);

/* Passes a linker's findings on to the caller. */
struct callback_relay {
    tyto_context *context;
    const tyto_scene_model *model;
    tyto_scene_callbacks callbacks;
    struct linker *linker;
    int first_frame; /* of the input, at which the linker's frames begin */
};

struct linker_sink relay_sink(struct callback_relay *relay);

tyto_object public_object(const struct callback_relay *relay, int number);
/* Gives the object the class of the caller's classifier, if there is one. The name lies in the
 * arena. */
tyto_status reclassify(const struct callback_relay *relay, struct arena *arena,
                       tyto_object *object);

#endif
