/* What a causal model hears in the next block of a stream. */
#ifndef TYTO_SCENE_CAUSAL_BLOCK_INFERENCE_H
#define TYTO_SCENE_CAUSAL_BLOCK_INFERENCE_H

#include "scene/causal/causal_input.h"
#include "scene/objects/channel_selection.h"

struct block_inference {
    struct steered_input input;
    struct steered_outputs outputs;
    float power_gain; /* of the input's `power` */
};

/* The tape carries the model's state. samples[channels][stride] begin one hop before the block. It
 * moves the tracks on, and adds to the front end's evidence. */
struct block_inference infer_block(struct tape *tape, const struct block_stfts *stfts,
                                   struct channel_selection *selection, const float *samples,
                                   size_t stride, struct online_track *tracks);

/* The mean square of a slot's sound in a step, on the first channel that is heard. */
double step_power(const struct block_inference *inference, int hop, int slot, int step);

#endif
