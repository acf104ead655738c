/* The linker of a causal model. It gives out each block's audio and events as the block ends, and
 * takes nothing back. */
#ifndef TYTO_SCENE_CAUSAL_CAUSAL_LINKER_H
#define TYTO_SCENE_CAUSAL_CAUSAL_LINKER_H

#include "scene/objects/linker.h"

/* NULL on failure. It takes no spool. */
struct linker *causal_linker_create(struct arena *arena, const struct linker_settings *settings);

#endif
