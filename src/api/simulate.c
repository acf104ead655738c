#include "tyto/simulate.h"
#include "base/context.h"
#include "options/table.h"
#include "run/simulate/simulate.h"

tyto_status tyto_simulate_dataset(tyto_context *context, const tyto_simulation *simulation,
                                  const tyto_dataset_options *options, const char *path) {
    context_begin(context);
    TRY(check_options(context, tyto_simulation_table, simulation));
    TRY(check_options(context, tyto_dataset_table, options));
    return simulate_dataset(context, simulation, options, path);
}

tyto_status tyto_simulate_recording(tyto_context *context, const tyto_simulation *simulation,
                                    const tyto_recording_options *options, const char *path) {
    context_begin(context);
    TRY(check_options(context, tyto_simulation_table, simulation));
    TRY(check_options(context, tyto_recording_table, options));
    return simulate_recording(context, simulation, options, path);
}

tyto_status tyto_simulate_scenes(tyto_context *context, const tyto_scene_simulation *simulation,
                                 const char *folder) {
    context_begin(context);
    TRY(check_options(context, tyto_scene_simulation_table, simulation));
    return simulate_scenes(context, simulation, folder);
}
