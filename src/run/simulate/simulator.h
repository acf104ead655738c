/* The set-up that simulated data sets and recordings share. */
#ifndef TYTO_RUN_SIMULATE_SIMULATOR_H
#define TYTO_RUN_SIMULATE_SIMULATOR_H

#include "io/miracle.h"
#include "map/signals.h"
#include "output/folder/output.h"
#include "tyto/simulate.h"

struct simulator {
    tyto_context *context;
    struct arena arena;
    struct case_space space;
    struct miracle miracle; /* open if space.measured */
    const char *inputs[3];
    struct output output;
};

/* `course_path` may be NULL. Release the arena afterwards, whatever the status. */
tyto_status simulator_open(tyto_context *context, const tyto_simulation *simulation,
                           const char *course_path, const char *path, struct simulator *simulator);

/* Creates an HDF5 file that states the set-up. */
tyto_status simulator_create_h5(struct simulator *simulator, const char *path,
                                struct h5_file **file);

tyto_status measured_responses(const struct simulator *simulator, struct arena *arena,
                               const int *measured_index, int count, struct responses *responses);

#endif
