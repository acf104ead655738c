/* Anchors: directions in the room at which the user says that there is a source. */
#ifndef TYTO_SCENE_OBJECTS_ANCHORS_H
#define TYTO_SCENE_OBJECTS_ANCHORS_H

#include "scene/objects/inference.h"

/* Every anchor gets a track, in place of the weakest if need be. Gives their new count. */
int add_anchored_tracks(const struct scene_model *model, const struct priors *priors,
                        int first_frame, const struct tensor *map, struct track_point *tracks,
                        int count);

/* The one at which a fragment lies, counted from 1; or 0. */
int nearest_anchor(const struct priors *priors, int first_frame, int frames,
                   const struct inferred_object *object);

/* The same for one direction in the room. */
int anchor_near(const struct priors *priors, int frame, tyto_point direction);

#endif
