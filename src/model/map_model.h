/* Mapping models, to and from their descriptions. */
#ifndef TYTO_MODEL_MAP_MODEL_H
#define TYTO_MODEL_MAP_MODEL_H

#include "map/transformer/network.h"
#include "model/job.h"

/* A model serves no lower Helmholtz number than this. */
#define LOWEST_HE 0.1
/* A model serves no higher Helmholtz number than this. */
#define HIGHEST_HE 100.0

/* Enough to load a model, whose learner has a `struct map_model` as its job. To train one, add
 * `request` and `describe`. */
extern const struct job map_job;

/* Both write into the description, and return it or NULL. */
json_t *describe_shape(json_t *network, const struct network_shape *shape);
json_t *describe_domain(json_t *network, const struct model_domain *domain);

/* Names the first field that is unusable, or returns NULL. Check the arena. */
const char *read_domain(struct arena *arena, const json_t *network, struct model_domain *domain);

#endif
