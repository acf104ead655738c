/* Sources that sound only above 8 kHz, where the model hears nothing. They need no network: the
 * steered response of their cells places them, and their direction masks them. */
#ifndef TYTO_SCENE_OBJECTS_TREBLE_H
#define TYTO_SCENE_OBJECTS_TREBLE_H

#include "scene/objects/stems.h"

/* Adds them to a steered model's inference. input[channels][stride] is the chunk at its own rate.
 */
void find_treble(struct tape *tape, const struct front_end *front_end, const struct priors *priors,
                 const struct stem_maker *maker, const float *input, size_t stride, int first_frame,
                 struct inference *inference);

#endif
