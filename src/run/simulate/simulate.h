/* Simulations, written to files. Each is as its public call. */
#ifndef TYTO_RUN_SIMULATE_SIMULATE_H
#define TYTO_RUN_SIMULATE_SIMULATE_H

#include "tyto/simulate.h"

tyto_status simulate_dataset(tyto_context *context, const tyto_simulation *simulation,
                             const tyto_dataset_options *options, const char *path);
tyto_status simulate_recording(tyto_context *context, const tyto_simulation *simulation,
                               const tyto_recording_options *options, const char *path);
tyto_status simulate_scenes(tyto_context *context, const tyto_scene_simulation *simulation,
                            const char *folder);

#endif
