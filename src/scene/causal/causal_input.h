/* From blocks to the separator's input. Training takes a scene's blocks in one pass, and a stream
 * takes one in each, on a tape that carries the state. */
#ifndef TYTO_SCENE_CAUSAL_CAUSAL_INPUT_H
#define TYTO_SCENE_CAUSAL_CAUSAL_INPUT_H

#include "scene/causal/blocks.h"
#include "scene/causal/online_tracker.h"
#include "scene/model.h"

struct located_blocks {
    struct votes votes;
    struct tensor *map;
};

struct located_blocks locate_blocks(struct tape *tape, const struct scene_model *model,
                                    const struct manifold *manifold, const struct block *blocks,
                                    int count);

/* Moves the tracks[slots] on through the blocks. */
struct steered_input describe_blocks(struct tape *tape, const struct manifold *manifold,
                                     const struct block *blocks, const struct tensor *map,
                                     int slots, struct online_track *tracks);

#endif
