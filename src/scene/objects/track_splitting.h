/* Splits a steered model's tracks wherever another source may begin, and describes the parts. The
 * table of clusters joins them again if they are one. */
#ifndef TYTO_SCENE_OBJECTS_TRACK_SPLITTING_H
#define TYTO_SCENE_OBJECTS_TRACK_SPLITTING_H

#include "scene/objects/inference.h"

/* Gives its power and its clarity. */
struct description measure_fragment(struct tape *tape, const struct steered_input *input,
                                    const struct inferred_object *object);

/* Sets each one's description. */
void recognise_fragments(struct tape *tape, const struct scene_model *model,
                         const struct priors *priors, int first_frame,
                         const struct steered_input *input, struct inference *inference);

#endif
