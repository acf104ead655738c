/* Random changes of an example's cells, so that few clips stand for many. */
#ifndef TYTO_SCENE_SIMULATE_VARIATIONS_H
#define TYTO_SCENE_SIMULATE_VARIATIONS_H

#include "scene/steered/cells.h"

struct masked_sound {
    struct cell_layer power, mask;
};

/* A smooth response, as another microphone or another side of the source would give. */
void colour_cells(struct tape *tape, struct random *random, double roughness,
                  struct cell_layer power);

/* Another tempo at the same pitch, and other dynamics. */
void vary_performance(struct tape *tape, struct random *random, struct masked_sound sound);

/* Closes the mask over some bands and times, as a louder sound would. */
void hide_cells(struct tape *tape, struct random *random, struct masked_sound sound);

#endif
