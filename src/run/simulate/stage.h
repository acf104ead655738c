/* The sources of a simulated recording, their motion and their room. */
#ifndef TYTO_RUN_SIMULATE_STAGE_H
#define TYTO_RUN_SIMULATE_STAGE_H

#include "map/motion/render.h"
#include "run/simulate/simulator.h"

enum { MOST_PLACED = 64 };

struct stage {
    const tyto_recording_options *options;
    double seconds;
    tyto_point point[MOST_PLACED];
    bool moves[MOST_PLACED];
    struct source_signal source_signal[MOST_PLACED];
    struct sound_field field;
    struct motion motion;
    const struct shoebox *room; /* or NULL */
    struct responses responses; /* of all paths that keep still */
};

static inline double power_of_level(double level_db) {
    return PASCAL2_AT_0_DB * pow(10, level_db / 10);
}

/* Set its options and its seconds first. */
tyto_status set_stage(struct simulator *simulator, const tyto_simulation *simulation,
                      struct stage *stage);

#endif
