#include "run/simulate/stage.h"

#include "array/presets.h"
#include "input/array_setup.h"
#include "input/bounds.h"
#include "input/course_setup.h"

#include <string.h>

/* Unless told otherwise, a room reverberates for this many seconds. */
#define USUAL_REVERBERATION_S 0.5
/* From this many apertures away, a wave is plane to within rounding. */
#define PLANE_WAVE_APERTURES 1e6
enum { JOURNEY_STEPS = 1000 };

static tyto_status check_together(const struct simulator *simulator,
                                  const tyto_simulation *simulation,
                                  const tyto_recording_options *o, bool rigid) {
    bool far = simulation->distance_m == INFINITY;
    const struct {
        bool clashes;
        const char *message;
    } rules[] = {
        {(far || simulator->space.measured) && (motion_is_given(&o->motion) || o->room),
         "motion and {@room} need a {@distance_m} in metres, and no {@responses}"},
        {rigid && !far, "a rigid sphere is simulated with plane waves: give {@distance_m=inf}"},
        {(o->motion.hub || o->last_rpm != 0 || o->with_tacho) && o->motion.rpm == 0,
         "{@motion.hub} and a tacho go with {@motion.rpm}"},
        {o->last_rpm * o->motion.rpm < 0, "a rotor must keep its sense of turn"},
        {o->reverberation_s != 0 && !o->room, "{@reverberation_s} goes with {@room}"},
    };
    for (int i = 0; i < COUNT_OF(rules); i++) {
        if (rules[i].clashes) {
            return BAD_ARGUMENT(simulator->context, rules[i].message, 0);
        }
    }
    return CHECK_BOUNDS(simulator->context,
                        {"{@motion.rpm}", o->last_rpm, -FASTEST_RPM, FASTEST_RPM, false});
}

static tyto_status set_course(struct simulator *simulator, struct stage *stage) {
    const tyto_recording_options *options = stage->options;
    const struct case_space *space = &simulator->space;
    struct arena *arena = &simulator->arena;
    struct sinc_table *table = NEW(arena, struct sinc_table, 1);
    double *time_s = NEW(arena, double, 3);
    tyto_point *lead = NEW(arena, tyto_point, 3);
    if (arena->failed) {
        return NO_MEMORY(simulator->context);
    }
    sinc_table_init(table);
    stage->field = (struct sound_field){.array = space->array,
                                        .reference = space->array.position[space->reference],
                                        .speed = space->speed};
    stage->motion = (struct motion){
        .field = &stage->field, .table = table, .rate = space->rate, .convective = true};
    struct course *course = &stage->motion.course;
    TRY(read_course(simulator->context, arena, &options->motion, course));
    if (options->last_rpm != 0) {
        for (int i = 0; i < 3; i++) {
            time_s[i] = i * stage->seconds / 2;
            lead[i].x = (options->last_rpm - options->motion.rpm) * PI / 30 * square(time_s[i]) /
                        (2 * stage->seconds);
        }
        course->knots = (struct knots){.count = 3, .time_s = time_s, .value = lead};
    }
    stage->motion.origin = course_value(course, stage->seconds / 2);
    return TYTO_OK;
}

static tyto_status set_room(struct simulator *simulator, struct stage *stage) {
    const tyto_recording_options *options = stage->options;
    struct shoebox *room = NEW(&simulator->arena, struct shoebox, 1);
    if (!room) {
        return NO_MEMORY(simulator->context);
    }
    room->reverberation_s =
        options->reverberation_s > 0 ? options->reverberation_s : USUAL_REVERBERATION_S;
    room->speed = simulator->space.speed;
    memcpy(room->wall, options->room, sizeof room->wall);
    for (int axis = 0; axis < 3; axis++) {
        TRY(CHECK_BOUNDS(
            simulator->context,
            {"each side of {@room}", room->wall[axis][1] - room->wall[axis][0], 0.5, 200, false}));
    }
    for (int i = 0; i < stage->field.array.count; i++) {
        if (!shoebox_holds(room, stage->field.array.position[i])) {
            return BAD_ARGUMENT(simulator->context, "microphone %d lies outside {@room}", i);
        }
    }
    stage->room = room;
    return TYTO_OK;
}

static tyto_status check_place(const struct simulator *simulator, const struct stage *stage,
                               int j) {
    const struct case_space *space = &simulator->space;
    const struct motion *motion = &stage->motion;
    const char *path = stage->options->motion.path;
    for (int i = 0; i < space->array.count; i++) {
        if (point_distance(stage->point[j], space->array.position[i]) < 1e-3 * space->aperture) {
            return BAD_ARGUMENT(simulator->context, "source %d lies on microphone %d", j + 1, i);
        }
    }
    for (int k = 0; k <= JOURNEY_STEPS && stage->room; k++) {
        struct pose pose =
            course_pose(&motion->course, motion->origin, stage->seconds * k / JOURNEY_STEPS);
        if (!shoebox_holds(stage->room, stage->moves[j] ? pose_place(&pose, stage->point[j])
                                                        : stage->point[j])) {
            return BAD_ARGUMENT(simulator->context, "source %d does not stay inside {@room}",
                                j + 1);
        }
    }
    struct journey journey = {.name = path                   ? path
                                      : motion->course.turns ? "the rate of turn"
                                                             : "the velocity",
                              .course = &motion->course,
                              .origin = motion->origin,
                              .place = stage->point[j],
                              .end_s = stage->seconds};
    return stage->moves[j] ? check_journey(simulator->context, &stage->field, &journey) : TYTO_OK;
}

static tyto_status place_source(struct simulator *simulator, const tyto_simulation *simulation,
                                struct stage *stage, int j) {
    const struct case_space *space = &simulator->space;
    const tyto_placed_source *source = &stage->options->sources[j];
    TRY(CHECK_BOUNDS(simulator->context,
                     {"a source's x", source->x_m, -LONGEST_M, LONGEST_M, false},
                     {"a source's y", source->y_m, -LONGEST_M, LONGEST_M, false},
                     {"a source's level", source->level_db, -100, 200, false},
                     {"a source's tone", source->tone_hz, 0.01, 0.475 * space->rate, true},
                     {"a knock's time", source->knock_s, 0, stage->seconds, true}));
    stage->moves[j] = motion_is_given(&stage->options->motion) && !source->fixed;
    tyto_point point = {source->x_m, source->y_m, space->centre.z}, path = stage->motion.origin;
    if (stage->moves[j] && stage->options->motion.path) {
        point = (tyto_point){point.x + path.x, point.y + path.y,
                             simulation->distance_m == 0 && path.z != 0 ? path.z : point.z};
    }
    bool far = simulation->distance_m == INFINITY;
    stage->point[j] = far ? point_scaled(direction_of(source->x_m, source->y_m),
                                         PLANE_WAVE_APERTURES * space->aperture)
                          : point;
    stage->source_signal[j] = (struct source_signal){
        .power = power_of_level(source->level_db),
        .tone = source->tone_hz,
        .knock_s = source->knock_s,
        .delay_s = far || space->measured
                       ? 0
                       : point_distance(point, stage->field.reference) / space->speed};
    return check_place(simulator, stage, j);
}

static tyto_status snap_to_measured(struct simulator *simulator, struct stage *stage) {
    int index[MOST_PLACED], count = stage->options->source_count;
    for (int j = 0; j < count; j++) {
        index[j] = nearest_measured(&simulator->space, stage->point[j]);
        tyto_point moved = simulator->space.measured[index[j]];
        context_warn(simulator->context,
                     "source %d is at the nearest measured point, x = %.4f m, y = %.4f m", j + 1,
                     moved.x, moved.y);
    }
    return measured_responses(simulator, &simulator->arena, index, count, &stage->responses);
}

static struct responses still_responses(struct simulator *simulator, const struct stage *stage,
                                        uint64_t seed) {
    const struct case_space *space = &simulator->space;
    int least_order[MOST_PLACED], count = stage->options->source_count;
    for (int j = 0; j < count; j++) {
        least_order[j] = stage->moves[j] ? MOVING_ORDER + 1 : 0;
    }
    if (stage->room) {
        struct random random = random_create(seed, 1);
        return room_responses(&simulator->arena, space, stage->room, stage->point, least_order,
                              count, &random);
    }
    struct responses responses =
        monopole_responses(&simulator->arena, space, space->array.position, stage->point, count);
    size_t each = (size_t)responses.microphones * responses.taps;
    for (int j = 0; j < count && responses.tap; j++) {
        responses.direct_unit |= stage->moves[j];
        memset(responses.tap + j * each, 0, stage->moves[j] ? each * sizeof(float) : 0);
    }
    return responses;
}

tyto_status set_stage(struct simulator *simulator, const tyto_simulation *simulation,
                      struct stage *stage) {
    const tyto_array_options *array = &simulation->array;
    const struct case_space *space = &simulator->space;
    bool rigid = array->baffle == TYTO_BAFFLE_RIGID ||
                 (array->baffle == TYTO_BAFFLE_AUTO && is_named(array, EIGENMIKE_NAME));
    struct rigid_sphere sphere = sphere_of(&space->array);
    if (rigid && sphere.radius == 0) {
        return BAD_INPUT(
            simulator->context,
            "{@array.baffle=rigid}: the microphones do not lie on a sphere round their centroid");
    }
    TRY(check_together(simulator, simulation, stage->options, rigid));
    TRY(set_course(simulator, stage));
    if (stage->options->room) {
        TRY(set_room(simulator, stage));
    }
    for (int j = 0; j < stage->options->source_count; j++) {
        TRY(place_source(simulator, simulation, stage, j));
    }
    if (space->measured) {
        return snap_to_measured(simulator, stage);
    }
    stage->responses = rigid ? sphere_responses(&simulator->arena, space, &sphere, stage->point,
                                                stage->options->source_count)
                             : still_responses(simulator, stage, simulation->seed);
    /* For the file, which states it. */
    simulator->space.centre.z = stage->options->motion.path ? stage->point[0].z : space->centre.z;
    return simulator->arena.failed ? NO_MEMORY(simulator->context) : TYTO_OK;
}
