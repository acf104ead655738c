/* An object's cells have a spatial pattern in each bin, which its reflections shape as much as its
 * direction does. Covariance similarity is how much nearer a cell is to that than to any other
 * object's. */
#ifndef TYTO_SCENE_STEERED_COVARIANCE_SIMILARITY_H
#define TYTO_SCENE_STEERED_COVARIANCE_SIMILARITY_H

#include "scene/steered/features.h"

/* Writes the first two layers of the features: by the lasting pattern, and by the recent one. */
void put_covariance_similarity(struct tape *tape, const struct steered_input *input,
                               const struct tensor *masks, struct tensor *features);

#endif
