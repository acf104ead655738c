#include "run/map/pass.h"

#include "map/fit/tuning.h"
#include "map/motion/speed.h"
#include "map/motion/tuning.h"

/* A pass is timed in steps of this many seconds. */
#define PASS_STEP_S 2.5e-3
enum { FEWEST_PASS_STEPS = 400, MOST_PASS_STEPS = 40000, MOST_PIECES = 64, MOST_EXCERPTS = 9 };

static double delay_at(const struct motion *motion, tyto_point position, double arrival_s) {
    return arrival_s -
           emission_time(motion, (struct moving_point){.position = position}, arrival_s);
}

struct pass find_pass(const struct following *f, const struct motion *motion, tyto_point position) {
    int steps =
        (int)clamp((f->end_s - f->start_s) / PASS_STEP_S, FEWEST_PASS_STEPS, MOST_PASS_STEPS);
    double step_s = (f->end_s - f->start_s) / steps;
    int nearest = steps / 2;
    double least = delay_at(motion, position, f->start_s + nearest * step_s);
    for (int i = 0; i <= steps; i++) {
        double delay = delay_at(motion, position, f->start_s + i * step_s);
        if (delay < (1 - 1e-6) * least) {
            least = delay;
            nearest = i;
        }
    }
    int first = nearest, last = nearest;
    while (first > 0 &&
           delay_at(motion, position, f->start_s + first * step_s) < FARTHEST_PASS * least) {
        first--;
    }
    while (last < steps &&
           delay_at(motion, position, f->start_s + last * step_s) < FARTHEST_PASS * least) {
        last++;
    }
    return (struct pass){.start_s = f->start_s + first * step_s,
                         .nearest_s = f->start_s + nearest * step_s,
                         .end_s = f->start_s + last * step_s};
}

static int count_pieces(const struct following *f, double length) {
    double view =
        PIECE_DISTANCES * fmax(fabs(f->task.z - f->motion.field->reference.z), f->input->aperture);
    return (int)clamp(ceil(length / view), 1, MOST_PIECES);
}

/* A long region may have nothing in front of the array at the middle of the time. */
static tyto_status choose_excerpt(const struct following *f, struct span *span) {
    const tyto_region *r = &f->task.region;
    double middle_s = find_pass(f, &f->motion, task_middle(&f->task)).nearest_s, loudest = 0;
    *span = (struct span){middle_s, PASS_EXCERPT_S};
    if (count_pieces(f, fmax(r->x_max - r->x_min, r->y_max - r->y_min)) == 1) {
        return TYTO_OK;
    }
    for (int i = -MOST_EXCERPTS / 2; i <= MOST_EXCERPTS / 2; i++) {
        double time_s = middle_s + i * PASS_EXCERPT_S / 2;
        struct sound_block block = {.first =
                                        llround((time_s - PASS_EXCERPT_S / 4) * f->motion.rate),
                                    .frames = (int)(PASS_EXCERPT_S / 2 * f->motion.rate)};
        if (time_s < f->start_s || time_s > f->end_s) {
            continue;
        }
        struct arena scratch = {0};
        tyto_status status = read_block(f, &scratch, &block);
        double power = status == TYTO_OK ? block_power(&f->motion, &block) : 0;
        arena_release(&scratch);
        TRY(status);
        if (power > loudest) {
            loudest = power;
            span->middle_s = time_s;
        }
    }
    return TYTO_OK;
}

static tyto_status find_rough_speed(struct following *f, struct span span) {
    struct course *course = &f->motion.course;
    struct arena scratch = {0};
    struct sound_block block;
    double speed = NAN;
    tyto_status status = read_whitened(f, &scratch, span, PINK, &block);
    if (status == TYTO_OK && !find_speed(&f->motion, &f->task, &block, f->middle_s, &speed)) {
        status = NO_MEMORY(f->input->request->context);
    }
    arena_release(&scratch);
    if (!isnan(speed)) {
        course->rate = point_scaled(heading_of(course), speed);
        f->motion.origin = course_value(course, f->middle_s);
    }
    return status;
}

/* How the region is cut across the direction of travel. */
struct cut {
    bool along_y;
    int count;
    double start, width;
};

static double coordinate(struct cut cut, tyto_point point) {
    return cut.along_y ? point.y : point.x;
}

static struct cut cut_region(const struct following *f) {
    const tyto_region *r = &f->task.region;
    tyto_point travel = point_minus(course_value(&f->motion.course, f->end_s),
                                    course_value(&f->motion.course, f->start_s));
    struct cut cut = {.along_y = fabs(travel.y) > fabs(travel.x), .count = 1};
    cut.start = cut.along_y ? r->y_min : r->x_min;
    double length = (cut.along_y ? r->y_max : r->x_max) - cut.start;
    if (f->is_whole) {
        cut.count = count_pieces(f, fmin(length, fabs(coordinate(cut, travel))));
    }
    if (cut.count > 1) {
        cut.count = count_pieces(f, length);
    }
    cut.width = length / cut.count;
    return cut;
}

/* From `first` to `end` widths into the region, as far as that reaches. */
static struct motion_task part_of(const struct following *f, struct cut cut, double first,
                                  double end) {
    struct motion_task task = f->task;
    *(cut.along_y ? &task.region.y_min : &task.region.x_min) =
        cut.start + fmax(first, 0) * cut.width;
    *(cut.along_y ? &task.region.y_max : &task.region.x_max) =
        cut.start + fmin(end, cut.count) * cut.width;
    return task;
}

static struct pass pass_of_piece(const struct following *f, struct cut cut, int index) {
    struct motion_task core = part_of(f, cut, index, index + 1);
    return find_pass(f, &f->motion, task_middle(&core));
}

/* The search also covers half of each neighbour, whose sound would otherwise disturb it. */
static tyto_status search_piece(const struct following *f, struct cut cut, int index,
                                struct search_plan plan, struct motion *motion) {
    struct pass pass = pass_of_piece(f, cut, index);
    struct span span = within_case(
        f, (struct span){(pass.start_s + pass.end_s) / 2,
                         fmin(fmax(pass.end_s - pass.start_s, TRACKING_STEP_S), PASS_EXCERPT_S)});
    struct following piece = *f;
    piece.task = part_of(f, cut, index - 0.5, index + 1.5);
    plan.origin_s = emission_time(
        &f->motion, (struct moving_point){.position = task_middle(&piece.task)}, span.middle_s);
    piece.motion = *motion;
    move_origin(&piece.motion, plan.origin_s);
    shift_task(&piece.task, point_minus(piece.motion.origin, motion->origin));
    TRY(search_excerpt(&piece, span, find_moving_points, plan));
    *motion = piece.motion;
    move_origin(motion, f->middle_s);
    tyto_point heading = heading_of(&motion->course);
    double variance = motion->variance_rate * square(f->middle_s - plan.origin_s);
    for (struct moving_point *p = motion->point; p < motion->point + motion->points; p++) {
        p->variance_x += p->fixed ? 0 : variance * square(heading.x);
        p->variance_y += p->fixed ? 0 : variance * square(heading.y);
    }
    return TYTO_OK;
}

static bool is_taken(const struct pieces *pieces, struct moving_point point, double reach) {
    for (const struct motion *m = pieces->motion; m < pieces->motion + pieces->count; m++) {
        for (const struct moving_point *p = m->point; p < m->point + m->points; p++) {
            if (!p->foreign && p->fixed == point.fixed &&
                hypot(p->position.x - point.position.x, p->position.y - point.position.y) < reach) {
                return true;
            }
        }
    }
    return false;
}

/* A point on the border of two pieces goes to the one that finds it first. False if the piece has
 * no moving point of its own. */
static bool claim_points(const struct following *f, struct cut cut, int index,
                         const struct pieces *pieces, struct motion *motion) {
    double reach = SEARCH_STEP_BEAMS * f->task.beam_m;
    double low = index > 0 ? cut.start + index * cut.width - reach : -INFINITY;
    double high = index + 1 < cut.count ? cut.start + (index + 1) * cut.width + reach : INFINITY;
    int leader = -1;
    for (int j = 0; j < motion->points; j++) {
        struct moving_point *p = &motion->point[j];
        double place = coordinate(cut, p->position);
        p->foreign |= (!p->fixed && (place < low || place > high)) || is_taken(pieces, *p, reach);
        if (!p->foreign && !p->fixed && (leader < 0 || p->power > motion->point[leader].power)) {
            leader = j;
        }
    }
    if (leader < 0 || motion->is_silent) {
        return false;
    }
    lead_with(motion, leader);
    return true;
}

static int piece_passing_at(const struct following *f, struct cut cut, double time_s) {
    tyto_point travel = point_minus(course_value(&f->motion.course, time_s), f->motion.origin);
    double place = coordinate(cut, point_minus(f->motion.field->reference, travel));
    return (int)clamp((place - cut.start) / cut.width, 0, cut.count - 1);
}

static bool is_member(const struct motion *motion, struct moving_point point) {
    bool found = false;
    for (const struct moving_point *p = motion->point; p < motion->point + motion->points; p++) {
        found |= point_distance(p->position, point.position) == 0;
    }
    return found;
}

/* The nearest point of another piece that this one lacks, where fixed ones are the nearest; or
 * NULL. */
static const struct moving_point *nearest_stranger(const struct pieces *pieces,
                                                   const struct motion *motion) {
    const struct moving_point *nearest = NULL;
    double least = INFINITY;
    for (const struct motion *m = pieces->motion; m < pieces->motion + pieces->count; m++) {
        for (const struct moving_point *p = m->point; p < m->point + m->points; p++) {
            double distance = p->fixed ? 0 : point_distance(p->position, motion->point[0].position);
            if (!p->foreign && distance < least && !is_member(motion, *p)) {
                least = distance;
                nearest = p;
            }
        }
    }
    return nearest;
}

/* Replaces a piece's foreign points by what the other pieces have found from near by. */
static void learn_strangers(const struct pieces *pieces, struct motion *motion, int most) {
    int own = 0;
    for (int j = 0; j < motion->points; j++) {
        if (!motion->point[j].foreign) {
            motion->point[own++] = motion->point[j];
        }
    }
    motion->points = own;
    for (const struct moving_point *stranger;
         motion->points < most && (stranger = nearest_stranger(pieces, motion));) {
        motion->point[motion->points] = *stranger;
        motion->point[motion->points++].foreign = true;
    }
}

/* With the whole body taken off, the first piece shows what really keeps still. */
static tyto_status add_fixed_points(const struct following *f, struct cut cut, int index,
                                    const struct pieces *pieces) {
    enum { ROOM_FOR_FIXED = 4 };
    struct motion *first = pieces->motion;
    learn_strangers(pieces, first, MAX_MOVING_POINTS - ROOM_FOR_FIXED);
    struct motion again = *first;
    for (int j = 0; j < again.points; j++) {
        again.point[j].foreign = true;
    }
    TRY(search_piece(f, cut, index, (struct search_plan){0}, &again));
    for (int j = 0; j < again.points && first->points < MAX_MOVING_POINTS; j++) {
        struct moving_point point = again.point[j];
        /* A part of the body that lies beyond the region still looks fixed, off to the side. */
        point.foreign =
            fabs(coordinate(cut, point_minus(point.position, first->field->reference))) > cut.width;
        if (point.fixed) {
            first->point[first->points++] = point;
        }
    }
    for (int i = 1; i < pieces->count; i++) {
        learn_strangers(pieces, &pieces->motion[i], MAX_MOVING_POINTS);
    }
    return TYTO_OK;
}

/* Outwards from the piece that gave the rough speed. Each hands its speed on to the next. */
static tyto_status search_pieces(struct following *f, struct search_plan plan, double first_s,
                                 struct pieces *pieces) {
    struct cut cut = cut_region(f);
    *pieces = (struct pieces){.motion = NEW(f->arena, struct motion, cut.count)};
    if (!pieces->motion) {
        return NO_MEMORY(f->input->request->context);
    }
    struct motion empty = f->motion;
    int main_index = 0;
    /* The far parts of a long body seem to stand still, until their own pieces are known. */
    plan.ignores_fixed = cut.count > 1;
    int first = piece_passing_at(f, cut, first_s);
    for (int i = 0; i < 2 * cut.count; i++) {
        int index = i % 2 ? first + (i + 1) / 2 : first - i / 2;
        if (index < 0 || index >= cut.count) {
            continue;
        }
        struct motion motion = f->motion;
        TRY(search_piece(f, cut, index, plan, &motion));
        if (i == 0) {
            empty = motion;
        }
        if (claim_points(f, cut, index, pieces, &motion)) {
            int at = pieces->count++;
            if (motion.point[0].power > pieces->motion[0].point[0].power) {
                pieces->motion[at] = pieces->motion[0];
                at = 0;
                main_index = index;
            }
            pieces->motion[at] = motion;
            f->motion.course = pieces->motion[0].course;
            f->motion.origin = pieces->motion[0].origin;
            plan.stated_rate = plan.free ? &f->motion.course.rate : NULL;
        }
    }
    if (pieces->count == 0) {
        pieces->motion[pieces->count++] = empty;
        main_index = first;
    }
    if (cut.count > 1) {
        TRY(add_fixed_points(f, cut, main_index, pieces));
    }
    f->motion = pieces->motion[0];
    return TYTO_OK;
}

static void say_correction(const struct following *f, tyto_point stated) {
    tyto_point found = f->motion.course.rate;
    double ratio = point_dot(found, stated) / point_dot(stated, stated);
    if (fabs(ratio - 1) > SAID_ERROR) {
        context_warn(
            f->input->request->context,
            "%s: the sound fits a velocity of (%.2f, %.2f, %.2f) m/s at that distance, not "
            "the stated (%g, %g, %g)%s, and is mapped so",
            f->input->measurement.path, found.x + 0.0, found.y + 0.0, found.z + 0.0, stated.x,
            stated.y, stated.z,
            fabs(3.6 * fabs(ratio) - 1) < STATED_RATE_ERROR ? ", which may be in km/h" : "");
    }
}

/* The fit hears the body as it stands at the middle of the time, and so its far ends edge-on. */
static void warn_of_far_ends(const struct following *f, const struct pieces *pieces) {
    tyto_point eye = f->motion.field->reference;
    double reach = FARTHEST_END * fabs(f->task.z - eye.z), farthest = 0;
    for (const struct motion *m = pieces->motion; m < pieces->motion + pieces->count; m++) {
        farthest =
            fmax(farthest, hypot(m->point[0].position.x - eye.x, m->point[0].position.y - eye.y));
    }
    if (f->is_whole && !f->motion.is_silent && farthest > reach) {
        context_warn(
            f->input->request->context,
            "%s: sources more than %.3g m to the side at the middle of the time may be right "
            "only in their sum; map that part on its own, with {@start_s} and {@stop_s}",
            f->input->measurement.path, reach);
    }
}

tyto_status follow_pass(struct following *f, bool is_settled, struct pieces *pieces) {
    const tyto_map_options *options = f->input->request->options;
    const tyto_point stated = f->motion.course.rate;
    bool is_checked = !is_settled && hypot(stated.x, stated.y) > 0;
    struct span span = {.middle_s = f->middle_s};
    struct search_plan plan = {.stated_rate = is_checked ? &stated : NULL};
    if (is_checked || options->find_velocity) {
        TRY(choose_excerpt(f, &span));
        TRY(find_rough_speed(f, span));
        plan.free = point_length(f->motion.course.rate) > 0 ? FREE_RATE : 0;
    }
    TRY(check_course(f));
    TRY(search_pieces(f, plan, span.middle_s, pieces));
    if (options->find_velocity && (!plan.free || f->motion.is_silent)) {
        take_as_still(f);
        *pieces->motion = f->motion;
    }
    if (is_checked) {
        say_correction(f, stated);
    }
    TRY(check_course(f));
    warn_of_far_ends(f, pieces);
    return TYTO_OK;
}
