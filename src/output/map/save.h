/* The files of a mapping's output folder. */
#ifndef TYTO_OUTPUT_MAP_SAVE_H
#define TYTO_OUTPUT_MAP_SAVE_H

#include "map/band_plan.h"
#include "output/folder/output.h"
#include "output/map/pictures.h"
#include "result/map_result.h"

struct map_saver {
    struct output output;
    const tyto_map_result *result;
    const tyto_save_options *options;
    struct band_view view;
    bool report_has_sound;
};

/* Has the output never replace what the mapping reads. */
tyto_status guard_inputs(struct output *output, const tyto_map_result *result,
                         const tyto_save_options *options);

/* Claims the names that every case has in common. The result need not hold any case yet. */
tyto_status map_saver_open(tyto_context *context, struct arena *arena,
                           const tyto_map_result *result, const char *folder,
                           const tyto_save_options *options, struct map_saver *saver);
/* Claims the names of the result's next case. */
tyto_status map_saver_claim_case(const struct map_saver *saver, const struct band_plan *plan);
tyto_status map_saver_save(struct map_saver *saver);

#endif
