/* From a cross-spectral matrix to the network's input. Training and inference share this path. */
#ifndef TYTO_MAP_TRANSFORMER_TOKENS_H
#define TYTO_MAP_TRANSFORMER_TOKENS_H

#include "map/transformer/subspace_peaks.h"

/* Where an estimate starts, before the network moves it by `reach` times its output. */
enum { START_X, START_Y, START_LOGIT, START_REACH, START_COLUMNS };

int token_width(const struct network_shape *shape, int microphones);

/* One that still needs its modes and its power at the reference. */
struct observation empty_observation(const struct model_domain *domain,
                                     const struct geometry *array, int reference, double he);

/* False if the matrix has no power at the reference. */
bool observe(struct tape *tape, const struct model_domain *domain, const struct geometry *array,
             double he, const double complex *matrix, struct observation *seen);

/* Fills tokens[ESTIMATE_SLOTS][token_width] and starts[ESTIMATE_SLOTS][START_COLUMNS], which
 * hold zeros. */
void make_tokens(struct tape *tape, const struct network_shape *shape,
                 const struct observation *seen, float *tokens, float *starts);

#endif
