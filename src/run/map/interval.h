/* An interval or an impact as a case. */
#ifndef TYTO_RUN_MAP_INTERVAL_H
#define TYTO_RUN_MAP_INTERVAL_H

#include "input/channel_test.h"
#include "run/map/case.h"
#include "run/map/gate.h"

/* As load_recording, for the cursor's stretch. Moving sources get no spectra yet. */
tyto_status load_stretch(const struct map_input *input, struct arena *arena, struct arena *scratch,
                         struct channel_test *test, struct loaded_case *loaded);

/* Gives the gate that reads these frames of the cursor's recording as they are. */
struct gate plain_gate(const struct map_input *input, const struct loaded_case *loaded,
                       int64_t first, int64_t end);

#endif
