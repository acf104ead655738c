/* A point is left out as an echo only if it has an earlier point's sound, and a wave that fits the
 * delay. Where either is missing it is a source, and where neither can be told it is doubtful. */
#include "map/fit/echoes.h"

#include "map/fit/tuning.h"

static double range_of(const struct fitted_points *p, int point) {
    return point_distance(point_position(p->problem, &p->point[point]), p->problem->centre);
}

static double range_on_plane(const struct fitted_points *p, int point) {
    return range_of(p, point) * p->point[point].value[AXIS_INVERSE_RANGE];
}

/* By how many standard deviations its wave is more curved than one from this range. */
static double curvature_excess(const struct fitted_points *p, int point, double range) {
    const struct point_variance *own = &p->variance[point];
    double inverse_range = range_on_plane(p, point) / range;
    return (own->inverse_range - inverse_range) /
           sqrt(own->of_inverse_range + square(MODEL_ERROR * inverse_range));
}

static bool is_beyond(const struct fitted_points *p, int point, double range) {
    return p->point[point].freed & FREE_DEPTH &&
           curvature_excess(p, point, FAR_RATIO * range) < -sqrt(2 * CLEAR_GAIN);
}

/* Unless its wave shows otherwise, a point is taken to lie on the plane. */
static bool is_farther(const struct fitted_points *p, int point, int parent) {
    if (p->point[point].freed & FREE_DEPTH) {
        return is_beyond(p, point, range_of(p, parent));
    }
    return range_of(p, point) > FAR_RATIO * range_of(p, parent);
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

/* Most arrays stand square to the floor and the walls, and such a wall changes only one coordinate
 * of its image. That tells where the wave's curvature cannot, as near the axis of a ring. */
static bool has_square_wall(const struct fitted_points *p, int source, int image, double range) {
    const struct fit_problem *problem = p->problem;
    tyto_point line = point_minus(point_on_plane(problem, &p->point[image]), problem->centre),
               near = point_minus(point_position(problem, &p->point[source]), problem->centre),
               normal = point_minus(point_scaled(point_unit(line), range), near);
    double along = fmax(fmax(fabs(normal.x), fabs(normal.y)), fabs(normal.z)),
           aside = sqrt(fmax(point_dot(normal, normal) - square(along), 0));
    return range > FAR_RATIO * point_length(near) &&
           aside < SEARCH_STEP_BEAMS * range * p->role[image].wavelength / problem->aperture;
}

static bool is_faint_enough(const struct fitted_points *p, int source, int image, double range) {
    return power_ratio(p, image, source) * square(range / range_of(p, source)) < LOUDEST_ECHO;
}

enum verdict { SOURCE, UNDECIDED, ECHO };

/* The parts of a panel can seem farther too, but they do not lie far aside. */
static enum verdict judge_untimed_copy(const struct fitted_points *p, int parent, int point) {
    bool apart = beams_between(p, parent, point) > NEIGHBOUR_BEAMS ||
                 (is_beyond(p, point, FAR_RATIO * range_of(p, parent)) &&
                  !point_is_directional(&p->point[parent]));
    if (apart && is_farther(p, point, parent) && wall_clears_array(p, parent, point) &&
        is_faint_enough(p, parent, point, range_of(p, point))) {
        return ECHO;
    }
    return p->reverberant && power_ratio(p, point, parent) < 1 ? UNDECIDED : SOURCE;
}

/* A duct's outlet is a later copy of its inlet, but its wave has not come as far as its delay says.
 */
static enum verdict judge_copy(const struct fitted_points *p, int parent, int point) {
    struct coherence pair = pair_of(p, parent, point);
    if (pair.peak * pair.overlap < COHERENT || pair.delay < PROMPT_DELAY_S ||
        power_ratio(p, point, parent) > LOUDEST_ECHO) {
        return SOURCE;
    }
    if (isnan(pair.delay)) {
        return judge_untimed_copy(p, parent, point);
    }
    double range = range_of(p, parent) + pair.delay * p->problem->task->field->speed,
           too_near = fmax(curvature_excess(p, point, range), 0),
           off_plane = curvature_excess(p, point, range_on_plane(p, point));
    if (square(too_near) / 2 > SURE_GAIN) {
        return SOURCE;
    }
    if (is_farther(p, point, parent) && wall_clears_array(p, parent, point)) {
        return ECHO;
    }
    if (!is_faint_enough(p, parent, point, range)) {
        return SOURCE;
    }
    double gain = (square(off_plane) - square(too_near)) / 2;
    if (gain > CLEAR_GAIN || has_square_wall(p, parent, point, range)) {
        return ECHO;
    }
    return gain > -SURE_GAIN ? UNDECIDED : SOURCE;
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
static void find_single_echo(const struct fitted_points *p, int point) {
    enum verdict verdict = SOURCE;
    int parent = point;
    for (int i = 0; i < p->count; i++) {
        enum verdict own = origin_of(p, i) == point ? SOURCE : judge_copy(p, i, point);
        if (own > verdict ||
            (own == verdict && pair_of(p, i, point).peak > pair_of(p, parent, point).peak)) {
            verdict = own;
            parent = i;
        }
    }
    if (verdict == ECHO) {
        mark_echo(p, point, parent);
    } else if (verdict == UNDECIDED && p->role[point].doubt == TYTO_DOUBT_NONE) {
        p->role[point].doubt = TYTO_DOUBT_ECHO;
    }
}

/* The shares of a point's power that the other points explain. */
struct likeness {
    int parent;     /* the one that explains most, or -1 */
    double late;    /* by later copies of all sources, or of one echo */
    double single;  /* by one copy */
    double overlap; /* by the spectrum of a stronger point */
};

static struct likeness compare_with_others(const struct fitted_points *p, int point) {
    struct likeness found = {.parent = -1};
    double most = 0, of_sources = 0, coherent = 0;
    for (int i = 0; i < p->count; i++) {
        double ratio = power_ratio(p, point, i);
        if (origin_of(p, i) == point || ratio > LOUDEST_ECHO) {
            continue;
        }
        struct coherence pair = pair_of(p, i, point);
        double late = pair.overlap * fmax(pair.late, 0), claim = late + 1e-3 * pair.overlap;
        if (claim > most) {
            most = claim;
            found.parent = i;
        }
        found.late = fmax(found.late, late);
        if (!p->role[i].echo && p->role[i].doubt != TYTO_DOUBT_ECHO) {
            of_sources += late;
            coherent += fmax(pair.late, 0);
            found.single = fmax(found.single, pair.peak * pair.overlap);
        }
        if (ratio < 1) {
            found.overlap = fmax(found.overlap, pair.overlap);
        }
    }
    found.late = fmax(found.late, of_sources / fmax(coherent, 1));
    return found;
}

/* The share of a point's power in tones of which the source has enough to have caused it. */
static double shared_tones(const struct fitted_points *p, int source, int point) {
    double shared = 0;
    for (int i = 0; i < p->problem->task->csm->bins; i++) {
        const struct bin_powers *bin = &p->spectrum[i];
        if (bin->fitted && bin->tonal) {
            shared += fmin(LOUDEST_ECHO * bin->own[source], bin->own[point]);
        }
    }
    return shared / p->role[point].power;
}

/* The source that has most of this point's tones, if sources with more evidence have most of them;
 * or -1. One tone's speckle can be louder than its source, but the source has the other tones too.
 */
static int owner_of_tones(const struct fitted_points *p, int point) {
    int owner = -1;
    double most = 0, total = 0;
    for (int i = 0; i < p->count; i++) {
        if (!p->role[i].echo && p->role[i].doubt != TYTO_DOUBT_PLACE &&
            p->role[i].evidence > p->role[point].evidence) {
            double share = shared_tones(p, i, point) * p->role[i].tonality;
            total += share;
            if (share > most) {
                most = share;
                owner = i;
            }
        }
    }
    return total > LATE_SHARE ? owner : -1;
}

/* Whether its wave is surely more curved than one from twice this range. */
static bool is_near(const struct fitted_points *p, int point, double range) {
    return square(fmax(curvature_excess(p, point, 2 * range), 0)) / 2 > SURE_GAIN;
}

/* A tone reaches the array from all over a room, and the fit puts points where it is loudest. */
static void find_speckle_of_tones(const struct fitted_points *p, int point) {
    int owner = owner_of_tones(p, point);
    if (owner < 0 || is_prompt_copy(pair_of(p, owner, point))) {
        return;
    }
    struct likeness like = compare_with_others(p, point);
    bool scattered = like.single < MOSTLY && like.late > 2 * MODEL_ERROR &&
                     !is_near(p, point, range_of(p, owner));
    if (p->role[point].doubt == TYTO_DOUBT_PLACE || scattered) {
        mark_echo(p, point, owner);
    }
}

/* In a room, the echoes from one direction run together, and a point stands for them all. Blocks
 * keep little of a late copy's coherence, so for a far point the spectrum has to tell. */
static void find_reverberation(const struct fitted_points *p, int point) {
    const struct map_task *task = p->problem->task;
    struct likeness like = compare_with_others(p, point);
    if (like.parent < 0 || is_prompt_copy(pair_of(p, like.parent, point))) {
        return;
    }
    double range = range_of(p, origin_of(p, like.parent));
    if (is_beyond(p, point, range)) {
        double kept = coherence_kept(task->csm, (range_of(p, point) - range) / task->field->speed);
        if (like.late > COHERENT * square(kept) / 2 || (p->reverberant && like.overlap > MOSTLY)) {
            mark_echo(p, point, like.parent);
        }
        return;
    }
    bool near = is_near(p, point, range), diffuse = like.single < MOSTLY,
         mostly_late = p->reverberant && diffuse && like.late > LATE_SHARE;
    if (mostly_late && !near) {
        mark_echo(p, point, like.parent);
    } else if (mostly_late || (p->reverberant && diffuse && !near)) {
        p->role[point].late_share = fmin(like.late, MOSTLY);
    }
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
    for (int j = 0; j < p->count; j++) {
        find_single_echo(p, j);
    }
    for (int j = 0; j < p->count; j++) {
        if (!p->role[j].echo) {
            find_reverberation(p, j);
        }
    }
    /* Only now is it known which of the points with a tone are sources. */
    for (int j = 0; j < p->count; j++) {
        if (!p->role[j].echo) {
            find_speckle_of_tones(p, j);
        }
    }
    for (int j = 0; j < p->count; j++) {
        p->role[j].delay = delay_of(p, j);
        if (!p->problem->task->free_range && is_beyond(p, j, FAR_RATIO * range_on_plane(p, j))) {
            p->role[j].doubt = TYTO_DOUBT_RANGE;
        }
    }
    for (int j = 0; j < p->count; j++) {
        p->role[j].source = origin_of(p, j);
    }
}
