/* An interval or an impact as a case. */
#ifndef TYTO_RUN_MAP_INTERVAL_H
#define TYTO_RUN_MAP_INTERVAL_H

#include "input/channel_test.h"
#include "run/map/case.h"

/* As load_recording, for the cursor's stretch. Moving sources get no spectra yet. */
tyto_status load_stretch(const struct map_input *input, struct arena *arena, struct arena *scratch,
                         struct channel_test *test, struct loaded_case *loaded);

#endif
