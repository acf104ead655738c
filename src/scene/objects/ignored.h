/* Sound from the directions that the user wants ignored. It is still followed and separated, so
 * that it does not leak into the objects, but it stays in the residual. */
#ifndef TYTO_SCENE_OBJECTS_IGNORED_H
#define TYTO_SCENE_OBJECTS_IGNORED_H

#include "scene/objects/inference.h"

/* The direction is in the array's frame, as the array reports it. */
bool is_ignored(const struct priors *priors, int frame, tyto_point direction);

/* Drops the fragments that sound from such a direction in most of their frames. */
void drop_ignored_fragments(const struct priors *priors, int first_frame,
                            struct inference *inference);

/* Drops those of the directions, which are in the array's frame, and gives how many are left. */
int drop_ignored_directions(const struct priors *priors, int frame, tyto_point *directions,
                            int count);

#endif
