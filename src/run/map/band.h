/* One band by the chosen method. */
#ifndef TYTO_RUN_MAP_BAND_H
#define TYTO_RUN_MAP_BAND_H

#include "map/methods/method.h"
#include "result/map_result.h"

static inline bool draws_maps(const tyto_map_options *options, const struct case_record *record) {
    return record->keeps_maps || options->on_view;
}

/* The findings start as zeros. Runs on many threads at once. False if memory runs out. */
bool analyse_band(const tyto_map_options *options, const struct method_input *input,
                  const struct case_record *parent, struct band_record *record,
                  struct band_findings *findings);

/* Copies them into the result. Check its arena of findings. */
void keep_findings(tyto_map_result *result, const struct case_record *parent, int band,
                   struct band_findings *findings);

#endif
