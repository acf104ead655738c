/* Lets the recogniser hear the last seconds of each track's sound, again and again. */
#ifndef TYTO_SCENE_CAUSAL_CLASSIFICATION_H
#define TYTO_SCENE_CAUSAL_CLASSIFICATION_H

#include "scene/causal/association.h"
#include "scene/causal/tuning.h"

enum { REMEMBERED_CELLS = BANDS * CLASSIFIED_STEPS * TOKEN_CELLS };

/* Layers of cells, which end with the newest block. All zero is silence. */
struct recent_cells {
    float power[REMEMBERED_CELLS];
    float mask[MAX_SLOTS][REMEMBERED_CELLS];
    int turn[MAX_SLOTS];  /* whose mask it is */
    int steps[MAX_SLOTS]; /* of that turn */
};

/* `power` has been scaled by `power_gain`, and masks is [slots][cells]. */
void remember_cells(struct recent_cells *recent, const struct slot_turn *slots,
                    const struct tensor *power, float power_gain, const struct tensor *masks);

/* Adds to the descriptions of the turns that are due. Every one then has a class. */
void classify_turns(struct tape *tape, const struct scene_model *model,
                    const struct recent_cells *recent, struct clusters *clusters,
                    struct slot_turn *slots, int frame);

#endif
