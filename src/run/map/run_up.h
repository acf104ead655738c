/* A run-up: the microphones' orders as the case is loaded, and the sources' once they are found. */
#ifndef TYTO_RUN_MAP_RUN_UP_H
#define TYTO_RUN_MAP_RUN_UP_H

#include "result/map_result.h"
#include "run/map/gate.h"

/* Reads the gate's stretch again, into the case's order spectra. Its sound left the sources
 * `delay_s` before. */
tyto_status measure_orders(const struct map_input *input, struct arena *arena, struct gate *gate,
                           const struct course *shaft, double delay_s, struct loaded_case *loaded);
/* Does that for sources that keep still, with the tacho or the stated rate of turn. */
tyto_status measure_still_orders(const struct map_input *input, struct arena *arena,
                                 struct arena *scratch, struct loaded_case *loaded);

/* Gives a ranked case its run-up, if it has order spectra. Check the arena of the findings. */
void share_out_orders(tyto_map_result *result, const struct loaded_case *loaded,
                      struct case_record *record);

#endif
