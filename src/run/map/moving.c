#include "run/map/moving.h"

#include "input/course_setup.h"
#include "map/motion/freeze.h"
#include "run/map/follow.h"
#include "run/map/gate.h"

#define FARTHEST_PASS                                                                              \
    1.35 /* times the least distance; beyond, a body looks too short to resolve                    \
          */
enum { PASS_STEPS = 400 };

static tyto_point middle_of(const struct motion_task *task) {
    const tyto_region *r = &task->region;
    return (tyto_point){(r->x_min + r->x_max) / 2, (r->y_min + r->y_max) / 2, task->z};
}

static bool is_stated_translation(const tyto_map_options *options) {
    return options->motion.velocity || options->motion.path;
}

/* The time at which the region and the distance are as the caller gave them. */
static double stated_time(const struct following *f) {
    const struct cursor *c = f->input->cursor;
    if (f->input->measurement.recording.peek) {
        return c->stretch.first == c->window.start ? f->middle_s : c->middle_s;
    }
    return (double)(c->window.start + c->window.end) / 2 / f->motion.rate;
}

/* A stated translation carries the region along. */
static tyto_point carry_region(struct following *f) {
    const tyto_map_options *options = f->input->request->options;
    if (!is_stated_translation(options)) {
        return (tyto_point){0};
    }
    f->input->cursor->middle_s = stated_time(f);
    tyto_point stated = course_value(&f->motion.course, f->input->cursor->middle_s);
    stated = options->motion.path ? (tyto_point){0, 0, stated.z} : stated;
    tyto_point shift = point_minus(f->motion.origin, stated);
    tyto_region *r = &f->task.region;
    *r = (tyto_region){r->x_min + shift.x, r->x_max + shift.x, r->y_min + shift.y,
                       r->y_max + shift.y};
    f->task.z += shift.z;
    return shift;
}

/* A rotor must be slow enough out to the region's nearest edge. */
static tyto_status check_course(const struct following *f) {
    const tyto_motion *given = &f->input->request->options->motion;
    const struct course *course = &f->motion.course;
    const tyto_region *r = &f->task.region;
    struct journey journey = {.name = given->path     ? given->path
                                      : course->turns ? "the rate of turn"
                                                      : "the velocity",
                              .course = course,
                              .origin = f->motion.origin,
                              .place = middle_of(&f->task),
                              .start_s = f->start_s,
                              .end_s = f->end_s};
    if (course->turns) {
        double radius = fmin(fmin(r->x_max - course->hub.x, course->hub.x - r->x_min),
                             fmin(r->y_max - course->hub.y, course->hub.y - r->y_min));
        journey.place = (tyto_point){course->hub.x + radius, course->hub.y, f->task.z};
    }
    return check_journey(f->input->request->context, f->motion.field, &journey);
}

struct pass {
    double start_s, nearest_s, end_s; /* of arrival */
};

static struct pass find_pass(const struct following *f, struct moving_point point) {
    double delay[PASS_STEPS + 1], step_s = (f->end_s - f->start_s) / PASS_STEPS;
    int nearest = PASS_STEPS / 2;
    for (int i = 0; i <= PASS_STEPS; i++) {
        delay[i] =
            f->start_s + i * step_s - emission_time(&f->motion, point, f->start_s + i * step_s);
    }
    for (int i = 0; i <= PASS_STEPS && !f->motion.course.turns; i++) {
        nearest = delay[i] < (1 - 1e-6) * delay[nearest] ? i : nearest;
    }
    int first = nearest, last = nearest;
    while (first > 0 && (f->motion.course.turns || delay[first] < FARTHEST_PASS * delay[nearest])) {
        first--;
    }
    while (last < PASS_STEPS &&
           (f->motion.course.turns || delay[last] < FARTHEST_PASS * delay[nearest])) {
        last++;
    }
    return (struct pass){.start_s = f->start_s + first * step_s,
                         .nearest_s = f->start_s + nearest * step_s,
                         .end_s = f->start_s + last * step_s};
}

static tyto_status read_frozen(void *source, struct gate *gate, int64_t first, int count,
                               float *samples) {
    (void)gate;
    const struct following *f = source;
    struct sound_block block = frames_to_freeze(&f->motion, first, count);
    struct arena scratch = {0};
    tyto_status status = read_block(f, &scratch, &block);
    if (status == TYTO_OK && !freeze(&f->motion, &block, first, count, samples)) {
        status = NO_MEMORY(f->input->request->context);
    }
    arena_release(&scratch);
    return status;
}

static int64_t emission_frame(const struct following *f, struct moving_point point,
                              double arrival_s) {
    return llround(emission_time(&f->motion, point, arrival_s) * f->motion.rate);
}

/* In the time of emission, within which the recording has the sound of all points. */
static struct gate frozen_gate(struct following *f) {
    const struct sample_window *window = &f->input->cursor->window;
    const struct motion *motion = &f->motion;
    struct moving_point middle = {.position = middle_of(&f->task)};
    struct pass pass = {.start_s = f->start_s, .end_s = f->end_s};
    double start_s = (double)window->start / motion->rate,
           end_s = (double)window->end / motion->rate;
    if (f->input->request->options->interval_s == 0) {
        pass = find_pass(f, motion->point[0]);
        middle = motion->point[0];
    }
    struct gate gate = {.first = emission_frame(f, middle, pass.start_s),
                        .end = emission_frame(f, middle, pass.end_s),
                        .open = INT64_MIN / 2,
                        .close = ENDLESS,
                        .stride = motion->field->array.count,
                        .read = read_frozen,
                        .source = f};
    double transit = f->input->aperture / 2 / motion->field->speed;
    for (int j = 0; j < motion->points; j++) {
        gate.open = (int64_t)fmax((double)gate.open,
                                  (double)emission_frame(f, motion->point[j], start_s + transit));
        if (window->end < ENDLESS) {
            gate.close = (int64_t)fmin(
                (double)gate.close, (double)emission_frame(f, motion->point[j], end_s - transit));
        }
    }
    gate.first = gate.first > gate.open ? gate.first : gate.open;
    gate.end = gate.end < gate.close ? gate.end : gate.close;
    return gate;
}

/* How far the body has come since the first case, by the rates that were found. */
static tyto_point travel(const struct following *f, tyto_point rate) {
    struct cursor *c = f->input->cursor;
    if (c->stretch.first > c->window.start) {
        c->travelled = point_plus(
            c->travelled, point_scaled(point_plus(c->rate, rate), (f->middle_s - c->middle_s) / 2));
    }
    c->middle_s = f->middle_s;
    c->rate = rate;
    return c->travelled;
}

static void describe_movement(const struct following *f, tyto_point shift,
                              struct movement *movement) {
    const struct motion *motion = &f->motion;
    tyto_point change = point_minus(course_value(&motion->course, f->end_s),
                                    course_value(&motion->course, f->start_s));
    *movement = (struct movement){.moves = true,
                                  .turns = motion->course.turns,
                                  .rate = point_scaled(change, 1 / (f->end_s - f->start_s)),
                                  .points = motion->points};
    shift = is_stated_translation(f->input->request->options) ? shift : travel(f, movement->rate);
    movement->to_body = pose_after(&motion->course, point_scaled(shift, -1));
    for (int j = 0; j < motion->points; j++) {
        movement->point[j] = motion->point[j];
    }
}

static void set_task(struct following *f) {
    const struct band_plan *plan = &f->loaded->plan;
    double highest = 0;
    for (int i = 0; i < plan->bands; i++) {
        highest = plan->band[i].count > 0 ? plan->band[i].high_hz : highest;
    }
    f->task.band = plan->band;
    f->task.bands = plan->bands;
    f->task.beam_m = beam_width(f->motion.field, f->task.z, fmin(highest, f->motion.rate / 2));
    f->task.threads = f->input->request->context->threads;
    if (f->motion.course.turns && !f->input->request->options->motion.hub) {
        f->motion.course.hub = middle_of(&f->task);
    }
}

tyto_status load_moving(const struct map_input *input, struct arena *arena, struct arena *scratch,
                        struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    struct sound_field field = input->field;
    field.array = wired_geometry(&input->field.array, &loaded->wiring,
                                 NEW(scratch, tyto_point, loaded->wiring.count));
    struct sinc_table *table = NEW(scratch, struct sinc_table, 1);
    TRY(scratch->failed ? NO_MEMORY(context) : TYTO_OK);
    sinc_table_init(table);
    double start_s = (double)loaded->start / loaded->rate;
    struct following f = {.input = input,
                          .loaded = loaded,
                          .arena = scratch,
                          .motion = {.field = &field,
                                     .table = table,
                                     .rate = loaded->rate,
                                     .course = input->request->course,
                                     .convective = true},
                          .task = {.region = input->region, .z = input->z},
                          .start_s = start_s,
                          .middle_s = start_s + loaded->seconds / 2,
                          .end_s = start_s + loaded->seconds};
    f.motion.origin = course_value(&f.motion.course, f.middle_s);
    tyto_point shift = carry_region(&f);
    set_task(&f);
    TRY(check_course(&f));
    f.nearest_s = find_pass(&f, (struct moving_point){.position = middle_of(&f.task)}).nearest_s;
    TRY(follow_motion(&f));
    describe_movement(&f, shift, &loaded->movement);
    loaded->region = f.task.region;
    loaded->z = f.task.z;
    struct gate gate = frozen_gate(&f);
    if (gate.end - gate.first < loaded->block / 4) {
        return BAD_INPUT(
            context,
            "%s is too short from %.2f s on for the sound of all its moving sources to overlap",
            input->measurement.path, start_s);
    }
    return measure_gate(input, arena, &gate, loaded, &loaded->spectra);
}
