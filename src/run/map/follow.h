/* Settles the course of a case's moving sources, and finds their points. */
#ifndef TYTO_RUN_MAP_FOLLOW_H
#define TYTO_RUN_MAP_FOLLOW_H

#include "map/motion/excerpt.h"
#include "run/map/stretch.h"

struct following {
    const struct map_input *input;
    const struct loaded_case *loaded;
    struct arena *arena; /* lasts as long as the motion is used */
    struct motion motion;
    struct motion_task task;
    double start_s, middle_s, end_s; /* of the case */
    double nearest_s;                /* when the sources pass closest */
};

/* Allocates the block's samples, and fills them from the mended channels. */
tyto_status read_block(const struct following *following, struct arena *arena,
                       struct sound_block *block);

/* The motion has the course as it was stated. */
tyto_status follow_motion(struct following *following);

#endif
