/* Names a steered model's fragments, and parts those that hold one source and then another. */
#ifndef TYTO_SCENE_OBJECTS_TRACK_SPLITTING_H
#define TYTO_SCENE_OBJECTS_TRACK_SPLITTING_H

#include "scene/objects/inference.h"

/* Sets each one's power, class logits and voice. */
void recognise_fragments(struct tape *tape, const struct scene_model *model,
                         const struct priors *priors, int first_frame,
                         const struct steered_input *input, struct inference *inference);

#endif
