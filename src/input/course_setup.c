#include "input/course_setup.h"

#include "io/series.h"

/* A path goes straight on for this many seconds beyond either end. */
#define UNCOVERED_S 0.01

static tyto_status read_path(tyto_context *context, struct arena *arena, const char *path,
                             struct knots *knots) {
    static const struct series_unit units[] = {{"m", 1}, {"cm", 0.01}, {"mm", 0.001}, {0}};
    static const char *const aliases[] = {"height", "altitude", "depth", "distance", "range",
                                          "east",   "north",    "up",    NULL};
    struct series series;
    TRY(read_series(
        context, arena, path,
        &(struct series_layout){.name = {"x", "y", "z"}, .units = units, .aliases = aliases},
        &series));
    if (series.rows < 2) {
        return BAD_INPUT(context, "%s has one row, but a path needs two", path);
    }
    tyto_point *value = NEW(arena, tyto_point, series.rows);
    for (int i = 0; value && i < series.rows; i++) {
        value[i] = (tyto_point){series.value[i][0], series.value[i][1], series.value[i][2]};
    }
    *knots = (struct knots){.count = series.rows, .time_s = series.time_s, .value = value};
    return value ? TYTO_OK : NO_MEMORY(context);
}

tyto_status read_course(tyto_context *context, struct arena *arena, const tyto_motion *motion,
                        struct course *course) {
    if ((motion->velocity != NULL) + (motion->path != NULL) + (motion->rpm != 0) > 1) {
        return BAD_ARGUMENT(
            context, "give only one of {@motion.velocity}, {@motion.path} and {@motion.rpm}");
    }
    *course = (struct course){
        .turns = motion->rpm != 0,
        .hub = motion->hub ? (tyto_point){motion->hub->x, motion->hub->y, 0} : (tyto_point){0},
        .rate = motion->velocity ? *motion->velocity : (tyto_point){motion->rpm * PI / 30, 0, 0}};
    return motion->path ? read_path(context, arena, motion->path, &course->knots) : TYTO_OK;
}

static tyto_status check_instant(tyto_context *context, const struct sound_field *field,
                                 const struct journey *j, double side, double time_s) {
    struct pose pose = course_pose(j->course, j->origin, time_s);
    tyto_point place = pose_place(&pose, j->place);
    double speed = point_length(pose_velocity(&pose, place));
    if (!(speed < FASTEST_MACH * field->speed)) {
        return BAD_INPUT(
            context, "%s gives %.0f m/s%s, which is supersonic or nearly so: the limit is Mach %g",
            j->name, speed, j->course->turns ? " away from the hub, within the region" : "",
            FASTEST_MACH);
    }
    for (int i = 0; i < field->array.count; i++) {
        if (!((place.z - field->array.position[i].z) * side > 0)) {
            return BAD_INPUT(context, "%s takes the sources through the array's plane, by %.2f s",
                             j->name, time_s);
        }
    }
    return TYTO_OK;
}

tyto_status check_journey(tyto_context *context, const struct sound_field *field,
                          const struct journey *j) {
    const struct knots *knots = &j->course->knots;
    if (!j->course->turns && knots->count > 0 &&
        (knots->time_s[0] > j->start_s + UNCOVERED_S ||
         knots->time_s[knots->count - 1] < j->end_s - UNCOVERED_S)) {
        return BAD_INPUT(
            context, "%s runs from %g to %g s, and does not cover the time from %g to %g s",
            j->name, knots->time_s[0], knots->time_s[knots->count - 1], j->start_s, j->end_s);
    }
    double side = j->place.z - geometry_centroid(&field->array).z;
    TRY(check_instant(context, field, j, side, j->start_s));
    for (int i = 1; i < knots->count; i++) {
        if (knots->time_s[i] > j->start_s && knots->time_s[i - 1] < j->end_s) {
            TRY(check_instant(context, field, j, side,
                              fmax((knots->time_s[i - 1] + knots->time_s[i]) / 2, j->start_s)));
            TRY(check_instant(context, field, j, side, fmin(knots->time_s[i], j->end_s)));
        }
    }
    return check_instant(context, field, j, side, j->end_s);
}
