#include "map/fit/echoes.h"

#include "map/fit/tuning.h"

static double range_of(const struct fitted_points *p, int point) {
    return point_distance(point_position(p->problem, &p->point[point]), p->problem->centre);
}

/* With its wave's curvature off by this many standard deviations. */
static double range_at(const struct fitted_points *p, int point, double deviations) {
    double nearness = p->point[point].value[AXIS_NEARNESS];
    return range_of(p, point) * nearness /
           fmax(nearness - deviations * sqrt(p->variance[point].of[AXIS_NEARNESS]), 0);
}

/* The least that the data allow, or the plane's if they show no other. */
static double least_range(const struct fitted_points *p, int point) {
    return p->point[point].traits & TRAIT_DEPTH ? range_at(p, point, -2) : range_of(p, point);
}

/* Whether the wall that would mirror one point in the other leaves the whole array on the first's
 * side. */
static bool wall_clears_array(const struct fitted_points *p, int source, int image) {
    const struct geometry *array = &p->problem->task->field->array;
    tyto_point near = point_position(p->problem, &p->point[source]),
               far = point_position(p->problem, &p->point[image]);
    bool clear = true;
    for (int i = 0; i < array->count && clear; i++) {
        clear = point_distance(array->position[i], near) < point_distance(array->position[i], far);
    }
    return clear;
}

/* Two loudspeakers with one signal are, to an array, a source and a wall halfway between them. So a
 * copy counts as an echo only if it is clearly later or farther, and no louder than a wall could
 * make it. */
static bool is_echo_of(const struct fitted_points *p, int source, int point) {
    struct coherence pair = pair_of(p, source, point);
    if (pair.peak < COHERENT || pair.delay < -ECHO_DELAY_S || is_prompt_copy(pair)) {
        return false;
    }
    double range = range_of(p, source), power = power_ratio(p, point, source);
    double by_curvature = least_range(p, point) / range,
           by_delay = 1 + pair.delay * p->problem->task->field->speed / range;
    bool farther = by_curvature > ECHO_RANGE_RATIO && wall_clears_array(p, source, point);
    if (pair.delay > ECHO_DELAY_S) {
        return farther || power * square(by_delay) < LOUDEST_ECHO;
    }
    /* The parts of a panel can seem farther too, but they are neither later nor far aside. */
    bool later = by_delay > (1 + by_curvature) / 2,
         aside = beams_between(p, source, point) > RADIATOR_BEAMS / 2,
         behind = isnan(pair.delay) && by_curvature > IN_LINE_RANGE_RATIO &&
                  !point_is_directional(&p->point[source]);
    return farther && (later || aside || behind) && power * square(by_curvature) < LOUDEST_ECHO;
}

static int origin_of(const struct fitted_points *p, int point) {
    while (p->role[point].echo) {
        point = p->role[point].source;
    }
    return point;
}

static void mark_echo(const struct fitted_points *p, int point, int parent) {
    p->role[point].echo = true;
    p->role[point].source = parent;
}

/* A late echo is most like an earlier one, so echoes form chains. */
static void find_single_echoes(const struct fitted_points *p) {
    for (int j = 0; j < p->count; j++) {
        double best = 0;
        int parent = -1;
        for (int i = 0; i < p->count; i++) {
            if (origin_of(p, i) != j && pair_of(p, i, j).peak > best && is_echo_of(p, i, j)) {
                best = pair_of(p, i, j).peak;
                parent = i;
            }
        }
        if (parent >= 0) {
            mark_echo(p, j, parent);
        }
    }
}

/* A point's coherence with all sources together. */
struct likeness {
    int parent;     /* the one that it is most like, or -1 */
    double late;    /* as in struct coherence */
    double untimed; /* with stronger ones, where no delay can be told */
    double power;   /* its own over theirs */
};

static struct likeness compare_with_sources(const struct fitted_points *p, int point) {
    struct likeness found = {.parent = -1};
    double most = 0, theirs = 0;
    for (int i = 0; i < p->count; i++) {
        if (i == point || p->role[i].echo || power_ratio(p, point, i) > LOUDEST_ECHO) {
            continue;
        }
        struct coherence pair = pair_of(p, i, point);
        double late = fmax(pair.late, 0),
               untimed =
                   isnan(pair.delay) && power_ratio(p, point, i) < 1 ? fmax(pair.total, 0) : 0;
        found.parent = late + untimed > most ? i : found.parent;
        most = fmax(most, late + untimed);
        found.late += late;
        found.untimed += untimed;
        theirs += p->role[i].power;
    }
    found.power = p->role[point].power / theirs;
    return found;
}

/* In a room, the echoes from one direction run together, and a point stands for them all. One that
 * is visibly far needs less coherence, as the blocks keep little of so late a copy. */
static bool is_reverberation(const struct fitted_points *p, int point,
                             const struct likeness *like) {
    const struct map_task *task = p->problem->task;
    double range = range_of(p, like->parent);
    bool weak = like->power < REVERBERATION_RATIO;
    if (is_prompt_copy(pair_of(p, like->parent, point))) {
        return false;
    }
    if (p->reverberant && weak && like->untimed > NEAR_LATE_COHERENCE) {
        return true;
    }
    if (least_range(p, point) > ECHO_RANGE_RATIO * range) {
        double delay = (range_of(p, point) - range) / task->field->speed;
        return like->late > LATE_COHERENCE * square(coherence_kept(task->spectra, delay));
    }
    bool near = range_at(p, point, 2) < 2 * range;
    return weak && like->late > (near ? NEAR_LATE_COHERENCE : LATE_COHERENCE);
}

/* Along its chain, each step by the correlation or else by the ranges. */
static double delay_of(const struct fitted_points *p, int point) {
    double sum = 0;
    for (int link = point; p->role[link].echo; link = p->role[link].source) {
        int parent = p->role[link].source;
        double measured = pair_of(p, parent, link).delay;
        sum += measured > ECHO_DELAY_S
                   ? measured
                   : (range_of(p, link) - range_of(p, parent)) / p->problem->task->field->speed;
    }
    return sum > 0 ? sum : NAN;
}

void find_echoes(const struct fitted_points *p) {
    find_single_echoes(p);
    for (int j = 0; j < p->count; j++) {
        struct likeness like = compare_with_sources(p, j);
        if (!p->role[j].echo && like.parent >= 0 && is_reverberation(p, j, &like)) {
            mark_echo(p, j, like.parent);
        }
    }
    for (int j = 0; j < p->count; j++) {
        p->role[j].delay = delay_of(p, j);
    }
    for (int j = 0; j < p->count; j++) {
        p->role[j].source = origin_of(p, j);
    }
}
