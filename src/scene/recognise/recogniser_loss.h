/* The recogniser's losses. Each returns its value and, when training, sets its gradient. */
#ifndef TYTO_SCENE_RECOGNISE_RECOGNISER_LOSS_H
#define TYTO_SCENE_RECOGNISE_RECOGNISER_LOSS_H

#include "nn/tape.h"

/* Cross-entropy, times `weight` for each row. `shares` gives each class's part in each sound. */
double shares_loss(struct tape *tape, struct tensor *logits, const struct tensor *shares,
                   double weight);

/* Of whether two sounds have one origin, with both answers weighed equally, so that the logit is a
 * likelihood ratio. origins[sounds][1] is negative for a sound that takes no part. */
double origin_loss(struct tape *tape, struct tensor *embeddings, const struct tensor *origins);

#endif
