/* From the motion that a caller states to a course, and whether that is possible. */
#ifndef TYTO_INPUT_COURSE_SETUP_H
#define TYTO_INPUT_COURSE_SETUP_H

#include "array/course.h"
#include "array/propagation.h"
#include "base/arena.h"
#include "base/context.h"
#include "tyto/map.h"

static inline bool motion_is_given(const tyto_motion *motion) {
    return motion->velocity || motion->path || motion->rpm != 0;
}

/* The hub stays zero unless it is given. */
tyto_status read_course(tyto_context *context, struct arena *arena, const tyto_motion *motion,
                        struct course *course);

struct journey {
    const char *name; /* of the motion, for messages */
    const struct course *course;
    tyto_point origin, place; /* a value of the course, and where a source is then */
    double start_s, end_s;
};

/* Refuses one that is too fast, that meets the array's plane, or that a path does not cover. */
tyto_status check_journey(tyto_context *context, const struct sound_field *field,
                          const struct journey *journey);

#endif
