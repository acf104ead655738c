#include "run/map/moving.h"

#include "map/motion/dedoppler.h"
#include "run/map/gate.h"
#include "run/map/pass.h"
#include "run/map/rotor.h"
#include "run/map/run_up.h"

#include <string.h>

static void set_beam(struct following *f) {
    const struct band_plan *plan = &f->loaded->plan;
    double highest = 0;
    for (int i = 0; i < plan->bands; i++) {
        if (plan->band[i].count > 0) {
            highest = plan->band[i].high_hz;
        }
    }
    f->task.beam_m = beam_width(f->motion.field, f->task.z, fmin(highest, f->motion.rate / 2));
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
    if (options->motion.path) {
        stated = (tyto_point){0, 0, stated.z};
    }
    tyto_point shift = point_minus(f->motion.origin, stated);
    shift_task(&f->task, shift);
    return shift;
}

/* Intervals need the velocity to carry the region, so it is checked once for all of them: where the
 * body passes in a file, and in a stream's first interval. */
static tyto_status settle_velocity(struct following *f) {
    struct cursor *c = f->input->cursor;
    if (!c->correction.has_rate) {
        struct following all = *f;
        struct pieces pieces;
        if (!f->input->measurement.recording.peek) {
            all.start_s = (double)c->window.start / f->motion.rate;
            all.end_s = (double)c->window.end / f->motion.rate;
            all.middle_s = (all.start_s + all.end_s) / 2;
            all.is_whole = true;
        }
        all.motion.origin = course_value(&all.motion.course, all.middle_s);
        set_beam(&all);
        TRY(follow_pass(&all, false, &pieces));
        c->correction = (struct correction){.has_rate = true, .rate = all.motion.course.rate};
    }
    f->motion.course.rate = c->correction.rate;
    return TYTO_OK;
}

/* All pieces sound at once, each with the frames of its own pass. */
struct body_at_rest {
    const struct following *following;
    struct pieces pieces;
    int64_t *later; /* [pieces]: frames after the first piece's */
};

static tyto_status read_at_rest(void *source, struct gate *gate, int64_t first, int count,
                                float *samples) {
    const struct body_at_rest *body = source;
    const struct following *f = body->following;
    memset(samples, 0, sizeof *samples * count * gate->stride);
    for (int i = 0; i < body->pieces.count; i++) {
        const struct motion *motion = &body->pieces.motion[i];
        int64_t own = first + body->later[i];
        struct sound_block block = frames_to_dedopplerise(motion, own, count);
        struct arena scratch = {0};
        tyto_status status = read_block(f, &scratch, &block);
        if (status == TYTO_OK && !dedopplerise(motion, &block, own, count, samples)) {
            status = NO_MEMORY(f->input->request->context);
        }
        arena_release(&scratch);
        TRY(status);
    }
    return TYTO_OK;
}

static int64_t emission_frame(const struct motion *motion, struct moving_point point,
                              double arrival_s) {
    return llround(emission_time(motion, point, arrival_s) * motion->rate);
}

/* Halfway between the outermost moving points that the piece sends out. */
static tyto_point middle_of_piece(const struct motion *motion) {
    tyto_point low = motion->point[0].position, high = low;
    for (const struct moving_point *p = motion->point; p < motion->point + motion->points; p++) {
        if (!p->fixed && !p->foreign) {
            low = (tyto_point){fmin(low.x, p->position.x), fmin(low.y, p->position.y), low.z};
            high = (tyto_point){fmax(high.x, p->position.x), fmax(high.y, p->position.y), high.z};
        }
    }
    return point_scaled(point_plus(low, high), 0.5);
}

/* In the time of emission, within which the recording has the sound of all points. */
static struct gate gate_of_piece(const struct following *f, const struct motion *motion) {
    const struct sample_window *window = &f->input->cursor->window;
    struct moving_point middle = {.position = task_middle(&f->task)};
    struct pass pass = {.start_s = f->start_s, .end_s = f->end_s};
    if (f->is_whole) {
        middle.position = middle_of_piece(motion);
    }
    if (f->is_whole && !motion->course.turns) {
        pass = find_pass(f, motion, middle.position);
    }
    struct gate gate = {.first = emission_frame(motion, middle, pass.start_s),
                        .end = emission_frame(motion, middle, pass.end_s),
                        .open = INT64_MIN / 2,
                        .close = ENDLESS};
    double transit = f->input->aperture / 2 / motion->field->speed;
    double start_s = (double)window->start / motion->rate + transit,
           end_s = (double)window->end / motion->rate - transit;
    for (int j = 0; j < motion->points; j++) {
        if (motion->point[j].foreign) {
            continue;
        }
        gate.open = (int64_t)fmax((double)gate.open,
                                  (double)emission_frame(motion, motion->point[j], start_s));
        if (window->end < ENDLESS) {
            gate.close = (int64_t)fmin((double)gate.close,
                                       (double)emission_frame(motion, motion->point[j], end_s));
        }
    }
    if (gate.first < gate.open) {
        gate.first = gate.open;
    }
    if (gate.end > gate.close) {
        gate.end = gate.close;
    }
    return gate;
}

/* The first piece's gate, with the others' passes laid over it. */
static struct gate common_gate(struct body_at_rest *body) {
    const struct following *f = body->following;
    struct gate gate = gate_of_piece(f, body->pieces.motion);
    for (int i = 1; i < body->pieces.count; i++) {
        struct gate own = gate_of_piece(f, &body->pieces.motion[i]);
        double later = (double)(own.first + own.end - gate.first - gate.end) / 2;
        body->later[i] = (int64_t)fmax(fmin(later, (double)(own.close - gate.end)),
                                       (double)(own.open - gate.first));
        gate.open = (int64_t)fmax((double)gate.open, (double)(own.open - body->later[i]));
        gate.close = (int64_t)fmin((double)gate.close, (double)(own.close - body->later[i]));
        if (gate.end > gate.close) {
            gate.end = gate.close;
        }
    }
    gate.stride = f->motion.field->array.count;
    gate.read = read_at_rest;
    gate.source = body;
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

static void describe_movement(const struct following *f, const struct pieces *pieces,
                              tyto_point shift, struct movement *movement) {
    const struct course *course = &f->motion.course;
    tyto_point change =
        point_minus(course_value(course, f->end_s), course_value(course, f->start_s));
    *movement = (struct movement){.moves = true,
                                  .turns = course->turns,
                                  .rate = point_scaled(change, 1 / (f->end_s - f->start_s))};
    if (!is_stated_translation(f->input->request->options)) {
        shift = travel(f, movement->rate);
    }
    movement->to_body = pose_after(course, point_scaled(shift, -1));
    for (const struct motion *m = pieces->motion; m < pieces->motion + pieces->count; m++) {
        for (int j = 0; j < m->points && movement->points < COUNT_OF(movement->point); j++) {
            if (!m->point[j].foreign) {
                movement->point[movement->points++] = m->point[j];
            }
        }
    }
}

static tyto_status follow_body(struct following *f, struct pieces *pieces,
                               struct movement *movement) {
    bool is_settled = f->input->request->options->motion.velocity && !f->is_whole;
    if (is_settled) {
        TRY(settle_velocity(f));
    }
    f->motion.origin = course_value(&f->motion.course, f->middle_s);
    tyto_point shift = carry_region(f);
    set_beam(f);
    if (f->motion.course.turns) {
        *pieces = (struct pieces){.count = 1, .motion = &f->motion};
        TRY(follow_rotor(f));
    } else {
        TRY(follow_pass(f, is_settled, pieces));
    }
    describe_movement(f, pieces, shift, movement);
    return TYTO_OK;
}

tyto_status load_moving(const struct map_input *input, struct arena *arena, struct arena *scratch,
                        struct loaded_case *loaded) {
    tyto_context *context = input->request->context;
    struct sound_field field = input->field;
    field.array = wired_geometry(&input->field.array, &loaded->wiring,
                                 NEW(scratch, tyto_point, loaded->wiring.count));
    struct sinc_table *table = NEW(scratch, struct sinc_table, 1);
    if (scratch->failed) {
        return NO_MEMORY(context);
    }
    /* Levels are the fit's matter, so here the reference only serves as the array's middle. */
    field.reference = geometry_centroid(&field.array);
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
                          .task = {.band = loaded->plan.band,
                                   .bands = loaded->plan.bands,
                                   .region = input->region,
                                   .z = input->z,
                                   .threads = context->threads},
                          .start_s = start_s,
                          .middle_s = start_s + loaded->seconds / 2,
                          .end_s = start_s + loaded->seconds,
                          .is_whole = input->request->options->interval_s == 0};
    struct body_at_rest body = {.following = &f};
    TRY(follow_body(&f, &body.pieces, &loaded->movement));
    loaded->region = f.task.region;
    loaded->z = f.task.z;
    body.later = NEW(scratch, int64_t, body.pieces.count);
    if (!body.later) {
        return NO_MEMORY(context);
    }
    struct gate gate = common_gate(&body);
    if (gate.end - gate.first < loaded->block / 4) {
        return BAD_INPUT(
            context,
            "%s is too short from %.2f s on for the sound of all its moving sources to overlap",
            input->measurement.path, start_s);
    }
    if (input->request->options->orders > 0) {
        TRY(measure_orders(input, arena, &gate, &f.motion.course, 0, loaded));
    }
    return measure_gate(input, arena, &gate, loaded, &loaded->csm);
}
