/* Loaded cases that wait to be mapped together, so that threads share out cases and bands. */
#ifndef TYTO_RUN_MAP_BATCH_H
#define TYTO_RUN_MAP_BATCH_H

#include "map/beamform.h"
#include "result/map_history.h"
#include "run/map/load.h"

struct map_batch {
    const struct map_request *request;
    tyto_map_result *result;
    struct known_sources *known;
    struct arena arena; /* emptied by each run */
    struct waiting_case *newest;
    int jobs;
    double bytes;
    double done, done_after; /* the share of the whole work, before and after the waiting cases */
};

/* Loads a case, adds its record to the result, and runs the batch if that has filled it. */
tyto_status batch_add(struct map_batch *batch, const struct map_input *input, int index);
tyto_status batch_run(struct map_batch *batch);

#endif
