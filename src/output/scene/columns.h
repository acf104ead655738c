/* The columns of a scene's objects. */
#ifndef TYTO_OUTPUT_SCENE_COLUMNS_H
#define TYTO_OUTPUT_SCENE_COLUMNS_H

#include "output/columns.h"
#include "tyto/scene.h"

struct object_row {
    const tyto_object *object;
    const tyto_scene *scene; /* JSON does without it. */
};

extern const struct column_table sound_object_table;

#endif
