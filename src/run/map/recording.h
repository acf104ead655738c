/* Cases from a recording, by Welch's method. */
#ifndef TYTO_RUN_MAP_RECORDING_H
#define TYTO_RUN_MAP_RECORDING_H

#include "input/channel_test.h"
#include "run/map/case.h"

/* Gives the share of the input that is done after this case, or -1 if there is no such case. */
tyto_status find_case(const struct map_input *input, int index, double *done);

/* The plan and the spectra go into `arena`. The test sees the samples as they pass. */
tyto_status load_recording(const struct map_input *input, struct arena *arena,
                           struct arena *scratch, int index, struct channel_test *test,
                           struct loaded_case *loaded);

#endif
