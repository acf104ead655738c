/* A floor or a ceiling that the caller did not mention. */
#ifndef TYTO_MAP_FIT_GROUND_H
#define TYTO_MAP_FIT_GROUND_H

#include "map/fit/select.h"

/* Looks for a plane across y whose echoes would explain what the model leaves, or one of its own
 * sources. If there is one, writes its height and reflection. Check the arena. */
bool suspect_ground(struct arena *arena, struct selection *s, const struct fit_model *model,
                    struct fit_model *ground);

#endif
