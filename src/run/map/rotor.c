#include "run/map/rotor.h"

#include "map/motion/drift.h"
#include "map/motion/rotor.h"
#include "map/motion/tuning.h"
#include "result/movement.h"
#include "run/map/tacho.h"

/* A steady rotor's leads have less than this many times the variance of their errors. */
#define STEADY_SCATTER 4.0
/* A refined rate gives the pulses of a turn within this share. */
#define PULSES_ERROR 3e-3

static struct span search_span(const struct following *f) {
    return (struct span){f->middle_s, ROTOR_EXCERPT_S};
}

static double excerpt_spin(const struct following *f) {
    struct span span = within_case(f, search_span(f));
    return mean_spin(&f->motion.course, span.middle_s, span.length_s);
}

static void scale_knots(struct following *f, double factor) {
    struct course *course = &f->motion.course;
    tyto_point *angle = (tyto_point *)course->knots.value;
    for (int i = 0; i < course->knots.count; i++) {
        angle[i].x *= factor;
    }
    f->motion.origin = course_value(course, f->middle_s);
}

/* The peak of the moving points' map. A tacho's course takes the sense that gives the higher. */
static tyto_status try_course(struct following *f, const struct sound_block *block, bool either_way,
                              double *power) {
    double forwards = strongest_moving_power(&f->task, block, &f->motion), backwards = 0;
    if (either_way) {
        scale_knots(f, -1);
        backwards = strongest_moving_power(&f->task, block, &f->motion);
        scale_knots(f, backwards > forwards ? 1 : -1);
    }
    *power = fmax(forwards, backwards);
    return isnan(forwards + backwards) ? NO_MEMORY(f->input->request->context) : TYTO_OK;
}

/* Makes the tacho's angle turn at this rate, as far as a whole number of pulses a turn allows
 * within that share. A belt or a gear may give another number. */
static void fit_pulses(struct following *f, double spin, double tolerance, double *pulses) {
    struct course *course = &f->motion.course;
    course->rate.x = 0;
    double tacho_spin = excerpt_spin(f);
    double fitting = *pulses * fabs(tacho_spin / spin), whole = round(fitting);
    if (fabs(fitting / *pulses - 1) < tolerance) {
        fitting = *pulses;
    } else if (fabs(whole / fitting - 1) < tolerance) {
        fitting = whole;
    }
    scale_knots(f, copysign(*pulses / fitting, spin * tacho_spin));
    *pulses = fitting;
}

static void take_rotor(struct following *f, struct rotor rotor, double *pulses) {
    struct course *course = &f->motion.course;
    course->hub = rotor.hub;
    if (course->knots.count > 0) {
        fit_pulses(f, rotor.spin, STATED_RATE_ERROR, pulses);
        course->rate.x = rotor.spin - excerpt_spin(f);
    } else {
        course->rate.x = rotor.spin;
    }
    f->motion.origin = course_value(course, f->middle_s);
}

/* In a short case, or in less than a turn, a course can stand out by chance. One that is far from
 * what was stated must then also give clearly stronger points. */
static tyto_status find_rough_course(struct following *f, struct arena *scratch, double *pulses) {
    struct course *course = &f->motion.course;
    struct sound_block block;
    struct rotor found, stated = {course->hub, excerpt_spin(f)};
    TRY(read_whitened(f, scratch, search_span(f), PINK, &block));
    if (!find_rotor(&f->motion, &f->task, &block, &found)) {
        return NO_MEMORY(f->input->request->context);
    }
    bool has_tacho = course->knots.count > 0;
    double before = 0, after = 0, stated_pulses = *pulses;
    if (isnan(found.spin)) {
        return has_tacho ? try_course(f, &block, true, &before) : check_course(f);
    }
    double ratio = stated.spin != 0 ? found.spin / stated.spin : 1;
    bool is_near = fabs((has_tacho ? fabs(ratio) : ratio) - 1) < STATED_RATE_ERROR;
    double length_s = block.frames / f->motion.rate;
    bool is_sure = length_s > ROTOR_EXCERPT_S / 2 && fabs(found.spin) * length_s > 2 * PI;
    if (is_sure || stated.spin == 0 || (is_near && arm_length(course, found.hub) == 0)) {
        take_rotor(f, found, pulses);
        return TYTO_OK;
    }
    TRY(try_course(f, &block, has_tacho, &before));
    stated.spin = is_near ? found.spin : excerpt_spin(f);
    take_rotor(f, found, pulses);
    TRY(try_course(f, &block, false, &after));
    if (after > CORRECTION_GAIN * before) {
        return TYTO_OK;
    }
    scale_knots(f, *pulses / stated_pulses);
    *pulses = stated_pulses;
    take_rotor(f, stated, pulses);
    return has_tacho || is_near ? TYTO_OK : check_course(f);
}

/* The lead at one step, given the one that the steps before lead to expect, and its slope. */
static tyto_status track_step(const struct following *f, int points, double time_s, double slope,
                              struct lead *lead) {
    struct following local = *f;
    local.motion.points = points;
    local.motion.course.rate.x += slope;
    local.motion.origin.x += slope * time_s - lead->angle;
    struct arena scratch = {0};
    struct sound_block block;
    struct span span = {arrival_time(&local.motion, local.motion.point[0], time_s),
                        TRACKING_STEP_S};
    tyto_status status = read_whitened(&local, &scratch, span, WHITE, &block);
    if (status == TYTO_OK) {
        struct lead more = measure_lead(&local.motion, &local.task, &block);
        if (!isnan(more.angle)) {
            *lead = (struct lead){lead->angle + more.angle, more.error};
        }
    }
    arena_release(&scratch);
    return status;
}

/* How far the rotor is ahead of its course, at even steps through the case. */
struct track {
    int count;
    double *time_s;
    tyto_point *lead; /* in x, as a course has its angle */
    double variance;  /* of one lead's error */
};

/* With the first few points, outwards from the middle. */
static tyto_status track_rotor(const struct following *f, int points, struct track *track) {
    int side = (int)ceil((f->end_s - f->start_s) / 2 / TRACKING_STEP_S - 0.5), count = 2 * side + 1;
    double spacing = (f->end_s - f->start_s) / count;
    *track =
        (struct track){count, NEW(f->arena, double, count), NEW(f->arena, tyto_point, count), 0};
    if (f->arena->failed) {
        return NO_MEMORY(f->input->request->context);
    }
    for (int way = -1; way <= 1; way += 2) {
        double slope = 0;
        for (int i = side + (way > 0); i >= 0 && i < count; i += way) {
            double step_s = way * spacing, before = i == side ? 0 : track->lead[i - way].x;
            struct lead lead = {.angle = before + slope * step_s};
            track->time_s[i] = f->middle_s + (i - side) * spacing;
            TRY(track_step(f, points, track->time_s[i], slope, &lead));
            track->lead[i].x = lead.angle;
            track->variance += square(lead.error) / count;
            slope = i == side ? 0 : (lead.angle - before) / step_s;
        }
    }
    return TYTO_OK;
}

/* The polynomials of degree 0 to 2 that are orthogonal over the track's steps. */
static double polynomial(const struct track *track, int degree, int index) {
    double x = index - (track->count - 1) / 2.0;
    return degree == 0 ? 1 : degree == 1 ? x : x * x - (square(track->count) - 1) / 12;
}

/* Replaces the leads by a polynomial if they scatter round it no more than their errors explain,
 * since those errors would only blur the points. */
static bool smooth_track(struct track *track, int degree) {
    double weight[3] = {0}, misfit = 0;
    for (int i = 0; i < track->count; i++) {
        misfit += square(track->lead[i].x);
    }
    for (int d = 0; d <= degree; d++) {
        double product = 0, norm = 0;
        for (int i = 0; i < track->count; i++) {
            product += polynomial(track, d, i) * track->lead[i].x;
            norm += square(polynomial(track, d, i));
        }
        weight[d] = product / norm;
        misfit -= weight[d] * product;
    }
    if (!(misfit < STEADY_SCATTER * track->variance * (track->count - degree - 1))) {
        return false;
    }
    for (int i = 0; i < track->count; i++) {
        track->lead[i].x =
            weight[0] + weight[1] * polynomial(track, 1, i) + weight[2] * polynomial(track, 2, i);
    }
    track->variance *= (degree + 1.0) / track->count;
    return true;
}

/* The most by which the lead changes within the search's excerpt. */
static double drift_in_excerpt(const struct track *track) {
    int side = track->count / 2;
    double reach_s = (ROTOR_EXCERPT_S + track->time_s[1] - track->time_s[0]) / 2, drift = 0;
    for (int i = 0; i < track->count; i++) {
        if (fabs(track->time_s[i] - track->time_s[side]) < reach_s) {
            drift = fmax(drift, fabs(track->lead[i].x - track->lead[side].x));
        }
    }
    return drift;
}

static void add_track(struct following *f, const struct track *track) {
    struct motion *motion = &f->motion;
    struct pose pose = pose_after(&motion->course, track->lead[track->count / 2]);
    for (struct moving_point *p = motion->point; p < motion->point + motion->points; p++) {
        if (!p->fixed) {
            p->position = pose_place(&pose, p->position);
        }
    }
    for (int i = 0; i < motion->course.knots.count; i++) {
        track->lead[i].x += motion->course.knots.value[i].x;
    }
    motion->course.knots =
        (struct knots){.count = track->count, .time_s = track->time_s, .value = track->lead};
    motion->origin = course_value(&motion->course, f->middle_s);
}

static void add_angle_variance(struct motion *motion, double variance) {
    for (struct moving_point *p = motion->point; p < motion->point + motion->points; p++) {
        tyto_point arm = point_minus(p->position, motion->course.hub);
        p->variance_x += p->fixed ? 0 : variance * square(arm.y);
        p->variance_y += p->fixed ? 0 : variance * square(arm.x);
    }
}

/* Few rotors keep their rate for long. A drift smears each point into several, so the strongest
 * shows the drift, and the points are then sought again. */
static tyto_status follow_drift(struct following *f, struct search_plan plan) {
    struct track track;
    TRY(track_rotor(f, 1, &track));
    if (smooth_track(&track, 0)) {
        return TYTO_OK;
    }
    smooth_track(&track, 2);
    double drift_m = drift_in_excerpt(&track) * rotor_radius(&f->motion, &f->task);
    add_track(f, &track);
    if (drift_m > HARMLESS_BEAMS * f->task.beam_m) {
        f->motion.points = 0;
        TRY(search_excerpt(f, search_span(f), find_moving_points, plan));
    }
    TRY(track_rotor(f, f->motion.points, &track));
    smooth_track(&track, 2);
    add_track(f, &track);
    TRY(search_excerpt(f, search_span(f), refit_moving_points, plan));
    add_angle_variance(&f->motion, track.variance);
    return TYTO_OK;
}

static bool say_rate(const struct following *f, double pulses) {
    const tyto_map_options *options = f->input->request->options;
    tyto_context *context = f->input->request->context;
    const char *path = f->input->measurement.path;
    double stated = options->motion.rpm,
           rpm = mean_spin(&f->motion.course, f->middle_s, f->end_s - f->start_s) * 30 / PI;
    int stated_pulses = max_int(options->tacho_pulses, 1);
    if (options->tacho && pulses != stated_pulses) {
        context_warn(
            context,
            "%s: the sound fits %.4g pulse%s a turn on channel %d, not %d, and is mapped so", path,
            pulses, pulses == 1 ? "" : "s", *options->tacho, stated_pulses);
        return true;
    }
    if (stated != 0 && fabs(rpm / stated - 1) > STATED_RATE_ERROR) {
        bool is_hertz = fabs(fabs(rpm / stated) / 60 - 1) < STATED_RATE_ERROR;
        context_warn(context, "%s: the sound fits %.1f rpm, not the stated %g%s, and is mapped so",
                     path, rpm, stated, is_hertz ? ", which may be turns a second" : "");
        return true;
    }
    return false;
}

static bool say_hub(const struct following *f) {
    const tyto_point *stated = f->input->request->options->motion.hub, hub = f->motion.course.hub;
    double least = fmax(HARMLESS_BEAMS * f->task.beam_m,
                        SAID_ERROR * fabs(f->task.z - f->motion.field->reference.z));
    if (!stated || arm_length(&f->motion.course, *stated) < least) {
        return false;
    }
    context_warn(f->input->request->context,
                 "%s: the sound fits a hub at (%.3f, %.3f) m, not the stated (%g, %g), and is "
                 "mapped so",
                 f->input->measurement.path, to_millimetres(hub.x), to_millimetres(hub.y),
                 stated->x, stated->y);
    return true;
}

/* A correction is said once, and the input's later cases start from it. */
static void keep_correction(const struct following *f, double pulses) {
    struct correction *c = &f->input->cursor->correction;
    c->has_rate = c->has_rate || say_rate(f, pulses);
    c->has_hub = c->has_hub || say_hub(f);
    c->rate = f->motion.course.rate;
    c->hub = f->motion.course.hub;
    c->pulses = pulses;
}

static tyto_status start_course(struct following *f, double *pulses) {
    const tyto_map_options *options = f->input->request->options;
    const struct correction *c = &f->input->cursor->correction;
    struct course *course = &f->motion.course;
    *pulses = c->has_rate ? c->pulses : max_int(options->tacho_pulses, 1);
    if (c->has_hub) {
        course->hub = c->hub;
    } else if (!options->motion.hub) {
        course->hub = task_middle(&f->task);
    }
    if (options->tacho) {
        TRY(read_tacho(f->input, f->arena, *pulses, &course->knots));
    } else if (c->has_rate) {
        course->rate = c->rate;
    }
    f->motion.origin = course_value(course, f->middle_s);
    return TYTO_OK;
}

tyto_status follow_rotor(struct following *f) {
    const tyto_map_options *options = f->input->request->options;
    double pulses = 1;
    TRY(start_course(f, &pulses));
    struct arena scratch = {0};
    tyto_status status = find_rough_course(f, &scratch, &pulses);
    arena_release(&scratch);
    TRY(status);
    double spin = excerpt_spin(f);
    /* Less than half a turn does not tell the hub from the points' places. */
    bool shows_hub = fabs(spin) * within_case(f, search_span(f)).length_s > PI;
    const tyto_point nothing_beyond_tacho = {0};
    struct search_plan plan = {.origin_s = f->middle_s,
                               .free = (shows_hub ? FREE_HUB : 0) | (spin != 0 ? FREE_RATE : 0),
                               .stated_rate = options->tacho ? &nothing_beyond_tacho : NULL};
    TRY(search_excerpt(f, search_span(f), find_moving_points, plan));
    if (options->find_rpm && (spin == 0 || f->motion.is_silent)) {
        take_as_still(f);
        return TYTO_OK;
    }
    plan = (struct search_plan){.origin_s = plan.origin_s, .free = plan.free & FREE_HUB};
    if (options->tacho && f->motion.course.rate.x != 0) {
        fit_pulses(f, excerpt_spin(f), PULSES_ERROR, &pulses);
        TRY(search_excerpt(f, search_span(f), refit_moving_points, plan));
    } else if (!options->tacho && !f->motion.is_silent &&
               f->end_s - f->start_s > 2 * TRACKING_STEP_S) {
        TRY(follow_drift(f, plan));
    }
    keep_correction(f, pulses);
    return TYTO_OK;
}
