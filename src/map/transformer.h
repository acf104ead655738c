/* Mapping with a trained Transformer. */
#ifndef TYTO_MAP_TRANSFORMER_H
#define TYTO_MAP_TRANSFORMER_H

#include "map/task.h"
#include "map/transformer/network.h"

/* How a measurement's metres become a model's frame. */
struct placement {
    const struct map_model *model;
    tyto_point origin;
    double aperture;
    double side; /* -1 mirrors z */
    bool raw;    /* list every estimate, with none merged or left out */
};

tyto_point to_model_frame(const struct placement *placement, tyto_point point);

/* Each bin's estimates, with those of one source merged. False if memory runs out. */
bool transformer_sources(struct arena *arena, const struct map_task *task,
                         const struct placement *placement, struct source_list *sources);

#endif
