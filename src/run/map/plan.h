/* The bands, the bins and the block of a recording's case. */
#ifndef TYTO_RUN_MAP_PLAN_H
#define TYTO_RUN_MAP_PLAN_H

#include "dsp/welch.h"
#include "run/map/case.h"

struct band_request recording_request(const struct map_input *input, double rate);

/* For a case of this many frames. The plan goes into `arena`. */
tyto_status plan_recording(const struct map_input *input, struct arena *arena,
                           struct arena *scratch, int64_t frames, struct loaded_case *loaded);

struct welch_settings welch_settings_of(const struct map_input *input,
                                        const struct loaded_case *loaded);

#endif
