/* Training a mapping model: cases drawn on the fly, and Equation 3 as their loss. */
#ifndef TYTO_MAP_TRANSFORMER_DATASET_H
#define TYTO_MAP_TRANSFORMER_DATASET_H

#include "map/transformer/network.h"
#include "nn/learner.h"

/* A batch has ESTIMATE_SLOTS rows per case of "tokens", of "starts" and of "truth": x, y and
 * share, with zeros after the last source. */
struct learner map_learner(struct map_model *model);

#endif
