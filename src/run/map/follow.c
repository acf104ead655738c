#include "run/map/follow.h"

#include "map/motion/pace.h"
#include "map/motion/search.h"
#include "map/motion/tuning.h"
#include "run/map/tacho.h"

enum { FRAMES_PER_READ = 512 };

tyto_status read_block(const struct following *f, struct arena *arena, struct sound_block *block) {
    const struct wiring *wiring = &f->loaded->wiring;
    size_t channels = f->input->measurement.channels;
    float *frames = NEW(arena, float, FRAMES_PER_READ *channels);
    block->samples = NEW(arena, float, (size_t)wiring->count * block->frames);
    TRY(arena->failed ? NO_MEMORY(f->input->request->context) : TYTO_OK);
    for (int at = 0; at < block->frames; at += FRAMES_PER_READ) {
        int count = min_int(FRAMES_PER_READ, block->frames - at);
        TRY(window_read(&f->input->cursor->window, block->first + at, count, frames));
        for (int i = 0; i < wiring->count; i++) {
            float *row = block->samples + (size_t)i * block->frames + at,
                  gain = (float)f->loaded->gain[i];
            for (int t = 0; t < count; t++) {
                row[t] = gain * frames[t * channels + wiring->channel[i]];
            }
        }
    }
    return TYTO_OK;
}

/* As near to `middle_s` as the case allows. */
static tyto_status read_excerpt_at(const struct following *f, struct arena *arena, double middle_s,
                                   double length_s, enum colour colour, struct sound_block *block) {
    length_s = fmin(length_s, f->end_s - f->start_s);
    double start_s = clamp(middle_s - length_s / 2, f->start_s, f->end_s - length_s);
    *block = (struct sound_block){.first = llround(start_s * f->motion.rate),
                                  .frames = (int)(length_s * f->motion.rate)};
    TRY(context_progress(f->input->request->context, "following", 0));
    TRY(read_block(f, arena, block));
    return whiten_block(&f->motion, &f->task, colour, block)
               ? TYTO_OK
               : NO_MEMORY(f->input->request->context);
}

static tyto_status find_pace(struct following *f, const struct sound_block *block) {
    tyto_context *context = f->input->request->context;
    const tyto_map_options *options = f->input->request->options;
    struct course *course = &f->motion.course;
    double found = course->rate.x;
    bool done = options->find_velocity
                    ? find_speed(&f->motion, &f->task, block, f->middle_s, &found)
                    : find_spin(&f->motion, &f->task, block, &found);
    course->rate.x = isnan(found) ? course->rate.x : found;
    return done ? TYTO_OK : NO_MEMORY(context);
}

/* Pulses do not say which way it turns, so the way is taken that gives the stronger points. */
static tyto_status choose_sense(struct following *f, const struct sound_block *block) {
    struct course *course = &f->motion.course;
    tyto_point *angle = (tyto_point *)course->knots.value;
    double power[2];
    for (int way = 0; way < 2; way++) {
        f->motion.origin = course_value(course, f->middle_s);
        power[way] = strongest_moving_power(&f->task, block, &f->motion);
        for (int i = 0; i < course->knots.count && (way == 0 || !(power[1] > power[0])); i++) {
            angle[i].x = -angle[i].x;
        }
    }
    return isnan(power[0] + power[1]) ? NO_MEMORY(f->input->request->context) : TYTO_OK;
}

static tyto_status search_in(struct following *f, struct arena *scratch, bool knows_pace) {
    const tyto_map_options *options = f->input->request->options;
    struct motion *motion = &f->motion;
    struct sound_block block;
    TRY(read_excerpt_at(f, scratch, f->nearest_s,
                        motion->course.turns ? ROTOR_EXCERPT_S : PASS_EXCERPT_S, PINK, &block));
    if (options->tacho) {
        TRY(choose_sense(f, &block));
    } else if (!knows_pace && (options->find_velocity || motion->course.turns)) {
        TRY(find_pace(f, &block));
    }
    motion->origin = course_value(&motion->course, f->middle_s);
    bool is_rough = !knows_pace && (options->find_velocity || motion->course.turns) &&
                    motion->course.rate.x != 0;
    return find_moving_points(&f->task, &block, is_rough, f->middle_s, motion)
               ? TYTO_OK
               : NO_MEMORY(f->input->request->context);
}

static tyto_status search_excerpt(struct following *f, bool knows_pace) {
    struct arena scratch = {0};
    tyto_status status = search_in(f, &scratch, knows_pace);
    arena_release(&scratch);
    return status;
}

/* The lead at one step, given the one that the steps before lead to expect, and its slope. */
static tyto_status track_step(const struct following *f, int points, double time_s, double slope,
                              double *lead) {
    struct following local = *f;
    local.motion.points = points;
    local.motion.course.rate.x += slope;
    local.motion.origin.x += slope * time_s - *lead;
    struct arena scratch = {0};
    struct sound_block block;
    double arrival_s = arrival_time(&local.motion, local.motion.point[0], time_s);
    tyto_status status =
        read_excerpt_at(&local, &scratch, arrival_s, TRACKING_STEP_S, WHITE, &block);
    double more = status == TYTO_OK ? measure_lead(&local.motion, &local.task, &block) : NAN;
    arena_release(&scratch);
    *lead += isnan(more) ? 0 : more;
    return status;
}

/* Adds to the course how far the first few points are ahead of it, followed outwards from the
 * middle. Gives the most by which that changes within the search's excerpt. */
static tyto_status track_rotor(struct following *f, int points, double *drift) {
    struct motion *motion = &f->motion;
    int side = (int)ceil((f->end_s - f->start_s) / 2 / TRACKING_STEP_S - 0.5), count = 2 * side + 1;
    double *time_s = NEW(f->arena, double, count), spacing = (f->end_s - f->start_s) / count;
    tyto_point *lead = NEW(f->arena, tyto_point, count);
    TRY(f->arena->failed ? NO_MEMORY(f->input->request->context) : TYTO_OK);
    for (int way = -1; way <= 1; way += 2) {
        double slope = 0;
        for (int i = side + (way > 0); i >= 0 && i < count; i += way) {
            double step_s = way * spacing, before = i == side ? 0 : lead[i - way].x;
            time_s[i] = f->middle_s + (i - side) * spacing;
            lead[i].x = before + slope * step_s;
            TRY(track_step(f, points, time_s[i], slope, &lead[i].x));
            slope = i == side ? 0 : (lead[i].x - before) / step_s;
            bool searched = fabs(time_s[i] - f->middle_s) < (ROTOR_EXCERPT_S + spacing) / 2;
            *drift = searched ? fmax(*drift, fabs(lead[i].x - lead[side].x)) : *drift;
        }
    }
    struct pose pose = pose_after(&motion->course, lead[side]);
    for (int j = 0; j < motion->points; j++) {
        tyto_point *position = &motion->point[j].position;
        *position = motion->point[j].fixed ? *position : pose_place(&pose, *position);
    }
    for (int i = 0; i < motion->course.knots.count; i++) {
        lead[i].x += motion->course.knots.value[i].x;
    }
    motion->course.knots = (struct knots){.count = count, .time_s = time_s, .value = lead};
    motion->origin = course_value(&motion->course, f->middle_s);
    return TYTO_OK;
}

/* No rotor keeps its rate for long. A drift smears each point into several, so the strongest shows
 * the drift, and the points are then sought again. */
static tyto_status follow_drift(struct following *f) {
    double drift = 0;
    TRY(track_rotor(f, 1, &drift));
    if (drift * rotor_radius(&f->motion, &f->task) > HARMLESS_DRIFT_BEAMS * f->task.beam_m) {
        TRY(search_excerpt(f, true));
    }
    return track_rotor(f, f->motion.points, &drift);
}

tyto_status follow_motion(struct following *f) {
    struct course *course = &f->motion.course;
    bool has_tacho = f->input->request->options->tacho != NULL;
    TRY(has_tacho ? read_tacho(f->input, f->arena, &course->knots) : TYTO_OK);
    TRY(search_excerpt(f, false));
    const tyto_map_options *options = f->input->request->options;
    if ((options->find_velocity || options->find_rpm) &&
        (course->rate.x == 0 || f->motion.is_silent)) {
        context_warn(f->input->request->context,
                     "%s: no %s stands out, so its sources are taken to keep still",
                     f->input->measurement.path, course->turns ? "rate of turn" : "speed along x");
        course->rate.x = 0;
        f->motion.origin.x = 0;
        f->motion.points = 1;
    }
    bool may_drift = course->turns && !f->motion.is_silent && course->rate.x != 0 &&
                     f->end_s - f->start_s > 2 * TRACKING_STEP_S;
    return may_drift ? follow_drift(f) : TYTO_OK;
}
