/* A causal network's decoder: from each object's tokens to its activity and direction in each step.
 */
#ifndef TYTO_SCENE_STEERED_TRACK_HEAD_H
#define TYTO_SCENE_STEERED_TRACK_HEAD_H

#include "nn/mamba.h"
#include "scene/network/design.h"
#include "scene/steered/context.h"

enum { TRACK_LAYERS = 2 };

struct track_head {
    struct linear narrow, gather, embedding;
    struct mamba mixer[TRACK_LAYERS];
    struct norm norm;
    struct linear hidden, out;
};

struct track_head declare_track_head(struct weights *weights, const struct scene_design *design);

/* [objects][BANDS][steps][width] -> [objects][steps][COURSE_COLUMNS] */
struct tensor *run_track_head(struct tape *tape, const struct track_head *head,
                              const struct steered_input *input, struct tensor *tokens,
                              const struct tensor *masks);

#endif
