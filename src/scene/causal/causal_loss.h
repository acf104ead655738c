/* A causal network's targets and loss. Its tracks come and go, so directions alone pair them with
 * the sources, frame by frame. */
#ifndef TYTO_SCENE_CAUSAL_CAUSAL_LOSS_H
#define TYTO_SCENE_CAUSAL_CAUSAL_LOSS_H

#include "scene/steered/steered_loss.h"

/* A step that is LABELLED reports a frame. Where it is ACTIVE, it has the source's direction. Its
 * masks belong to the source OWNER, or to none if that is -1. */
enum target_column { LABELLED, IS_ACTIVE, IS_PRESENT, OWNER, WANTED, TARGET_COLUMNS = WANTED + 3 };

/* directions[sources][frames][3] -> [objects][steps][TARGET_COLUMNS] */
struct tensor *pair_tracks(struct tape *tape, const struct steered_input *input,
                           const struct tensor *directions, int frames);

/* The directions in each block, for the locator. */
struct labelled_scene label_blocks(struct tape *tape, const struct labelled_scene *scene,
                                   int blocks);

/* `power` has the cells at the scale of the truth. */
double causal_loss(struct tape *tape, const struct steered_input *input,
                   const struct steered_outputs *outputs, const struct tensor *targets,
                   const struct tensor *power, const struct steered_truth *truth);

#endif
