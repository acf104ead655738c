/* One band by the chosen method. */
#ifndef TYTO_RUN_MAP_BAND_H
#define TYTO_RUN_MAP_BAND_H

#include "map/beamform.h"
#include "map/transformer.h"
#include "result/map_result.h"

struct band_tools {
    const tyto_map_options *options;
    const struct case_record *parent;
    const struct case_fit *fit;          /* if the method or a ground needs it */
    const struct beamformer *beamformer; /* if the method or the options need maps */
    const struct placement *placement;   /* if the method is the Transformer */
};

static inline bool draws_maps(const tyto_map_options *options, const struct case_record *record) {
    return record->keeps_maps || options->on_view;
}

/* Starts as zeros. Release the arena. */
struct band_findings {
    struct arena arena;
    struct source_list sources;
    double *das, *points;
};

/* Runs on many threads at once. False if memory runs out. */
bool analyse_band(const struct map_task *task, const struct band_tools *tools,
                  struct band_record *record, struct band_findings *findings);

/* Copies them into the result. Check its arena of findings. */
void keep_findings(tyto_map_result *result, const struct case_record *parent, int band,
                   struct band_findings *findings);

#endif
