/* A whole recording as one case, by Welch's method. */
#ifndef TYTO_RUN_MAP_RECORDING_H
#define TYTO_RUN_MAP_RECORDING_H

#include "input/channel_test.h"
#include "run/map/case.h"

/* The plan and the CSM go into `arena`. The test sees the samples as they pass. */
tyto_status load_recording(const struct map_input *input, struct arena *arena,
                           struct arena *scratch, struct channel_test *test,
                           struct loaded_case *loaded);

#endif
