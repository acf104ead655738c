/* The linker of a model that takes chunks.
 *
 * A stream is heard once, and each chunk's objects are decided as it ends. A file is heard twice:
 * the first pass infers and gathers, and the second gives out what the whole has shown. */
#ifndef TYTO_SCENE_OBJECTS_CHUNK_LINKER_H
#define TYTO_SCENE_OBJECTS_CHUNK_LINKER_H

#include "scene/objects/linker.h"

/* NULL on failure. */
struct linker *chunk_linker_create(struct arena *arena, const struct linker_settings *settings);

#endif
