#include "map/motion/search.h"

#include "base/parallel.h"
#include "base/sorting.h"
#include "map/fit/tuning.h"
#include "map/grid.h"
#include "map/motion/tuning.h"

#include <string.h>

enum { MOVING, FIXED, KINDS };
enum {
    PEAKS_PER_KIND = 8,
    MOST_STEPS = 200,
    MOST_POLISHES = 24,
    SCAN_PARTS = 8,
    FEWEST_KEPT = 100
};

struct peeled {
    struct arena arena;
    struct trace trace;
    float *signal, *spare;
};

struct search {
    const struct motion_task *task;
    const struct sound_block *block;
    struct motion *motion;
    struct search_plan plan;
    struct focus rough, fine; /* with few instants, and with many */
    struct grid grid;
    double *map, *sorted; /* [KINDS][grid] */
    int *alive, living;   /* the places in the map that are still scanned */
    int stage;
    double median[KINDS], strongest;
    int candidates;
    bool is_stale; /* a moving point has been taken off since they were found */
    struct moving_point candidate[KINDS * PEAKS_PER_KIND];
    struct peeled peeled[MAX_MOVING_POINTS];
    bool failed;
};

/* Most places are dark after a few instants, so each stage goes on with the brightest. It takes
 * every so many instants, less those that are done. */
static const struct {
    int stride;
    double kept;
} STAGES[] = {{8, 0.3}, {4, 0.1}, {1, 0}};

/* Instant by instant, so that the samples stay in the cache. */
static void scan_part(void *data, int part, int worker) {
    (void)worker;
    const struct search *s = data;
    int size = grid_size(&s->grid), stride = STAGES[s->stage].stride;
    const int *first = s->alive + part * s->living / SCAN_PARTS,
              *end = s->alive + (part + 1) * s->living / SCAN_PARTS;
    int done = s->stage > 0 ? STAGES[s->stage - 1].stride : 0;
    for (const int *i = first; i < end; i++) {
        s->map[*i] *= done > 0 ? (double)stride / done : 0;
    }
    for (int k = 0; k < s->rough.instants.count; k += stride) {
        double arrival_s = instant_at(s->rough.instants, k);
        for (const int *i = first; i < end && (done == 0 || k % done != 0); i++) {
            struct moving_point point = {.position = grid_point(&s->grid, *i % size),
                                         .fixed = *i >= size};
            s->map[*i] +=
                beam_power(s->motion, s->block, point, emission_time(s->motion, point, arrival_s)) *
                stride / s->rough.instants.count;
        }
    }
}

/* Leaves each kind's powers sorted. */
static void keep_brightest(struct search *s) {
    int size = grid_size(&s->grid), before = s->living;
    int kept = min_int((int)(STAGES[s->stage].kept * size) + FEWEST_KEPT, size);
    memcpy(s->sorted, s->map, sizeof *s->map * KINDS * size);
    for (int kind = 0; kind < KINDS; kind++) {
        s->median[kind] = median_of(s->sorted + kind * size, size);
    }
    s->living = 0;
    for (const int *i = s->alive; i < s->alive + before; i++) {
        if (s->map[*i] >= s->sorted[(*i / size + 1) * size - kept]) {
            s->alive[s->living++] = *i;
        }
    }
}

static void scan(struct search *s) {
    int size = grid_size(&s->grid), peaks[PEAKS_PER_KIND];
    for (s->living = 0; s->living < KINDS * size; s->living++) {
        s->alive[s->living] = s->living;
    }
    for (s->stage = 0; s->stage < COUNT_OF(STAGES); s->stage++) {
        parallel_for(s->task->threads, SCAN_PARTS, scan_part, s);
        keep_brightest(s);
    }
    s->candidates = 0;
    s->is_stale = false;
    for (int kind = 0; kind < KINDS; kind++) {
        for (int i = 0, count = grid_peaks(&s->grid, s->map + kind * size, PEAKS_PER_KIND, peaks);
             i < count; i++) {
            s->candidate[s->candidates++] = (struct moving_point){
                .position = grid_point(&s->grid, peaks[i]), .fixed = kind == FIXED};
        }
    }
}

static bool stands_apart(const struct search *s, struct moving_point point) {
    bool apart = true;
    tyto_point centre = s->motion->field->reference;
    for (const struct moving_point *other = s->motion->point;
         other < s->motion->point + s->motion->points; other++) {
        apart &= other->fixed != point.fixed ||
                 point_distance(seen_on_plane(centre, other->position, s->task->z),
                                point.position) > SEARCH_STEP_BEAMS * s->task->beam_m;
    }
    return apart;
}

static void peel(struct search *s, int index) {
    struct peeled *p = &s->peeled[index];
    arena_release(&p->arena);
    p->trace = trace_point(&p->arena, s->motion, s->motion->point[index], s->block);
    p->signal = NEW(&p->arena, float, p->trace.frames);
    p->spare = NEW(&p->arena, float, p->trace.frames);
    s->failed |= p->arena.failed;
    if (!s->failed) {
        peel_off(s->motion, &p->trace, s->block, p->spare, p->signal);
    }
}

/* Takes the best candidate that is left. False if that is no point, or needs a new scan. */
static bool add_point(struct search *s) {
    double most = 0, noise = block_power(s->motion, s->block);
    struct moving_point best = {0};
    for (const struct moving_point *point = s->candidate; point < s->candidate + s->candidates;
         point++) {
        double power = stands_apart(s, *point)
                           ? mean_beam_power(s->motion, s->block, *point, s->rough.instants)
                           : 0;
        double floor = OVER_FLOOR * fmin(s->median[point->fixed],
                                         PLAIN_SHARE * s->motion->field->array.count * noise);
        if (power > fmax(floor, most)) {
            best = *point;
            most = power;
        }
    }
    if (!(most > fmax(OVER_FLOOR * noise, FAINTEST_MOVING_ROW * s->strongest))) {
        return false;
    }
    /* A moving point may have hidden its neighbour from the scan, whose track then looks fixed. */
    if (best.fixed && s->is_stale) {
        return false;
    }
    s->is_stale |= !best.fixed;
    int index = s->motion->points++;
    best.foreign = best.fixed && s->plan.ignores_fixed;
    s->motion->point[index] = best;
    double power = ascend(&s->rough, FREE_PLACE, s->motion, index).power;
    s->motion->point[index].power = power;
    s->strongest = fmax(s->strongest, power);
    peel(s, index);
    return !s->failed;
}

/* A point outside the region only has to keep its sound from the others. */
static bool is_sought(const struct search *s, const struct moving_point *point) {
    return in_region(&s->task->region,
                     seen_on_plane(s->motion->field->reference, point->position, s->task->z));
}

static void put_back(const struct search *s, int index) {
    radiate(s->motion, &s->peeled[index].trace, s->peeled[index].signal, 1, s->block);
}

/* A point leaves the plane only if that clearly gains. */
static void try_depth(struct search *s, int index, double power) {
    if (fmax(power_at_depth(&s->rough, s->motion, index, -0.25),
             power_at_depth(&s->rough, s->motion, index, 0.25)) > power) {
        struct motion deep = *s->motion;
        if (ascend(&s->rough, FREE_PLACE | FREE_DEPTH, &deep, index).power > DEPTH_GAIN * power) {
            *s->motion = deep;
        }
    }
}

static void choose_amplification(const struct search *s, int index, double power) {
    struct motion other = *s->motion;
    other.convective = !other.convective;
    double ratio = mean_beam_power(&other, s->block, other.point[index], s->fine.instants) / power;
    s->motion->convective = (other.convective ? 1 / ratio : ratio) < PLAIN_SPREADING_GAIN;
}

/* The moving point that tells most of the course, or -1. One at a hub tells nothing of the rate. */
static int find_pilot(const struct search *s) {
    const struct course *course = &s->motion->course;
    int pilot = -1;
    double most = 0;
    for (int j = 0; j < s->motion->points; j++) {
        const struct moving_point *point = &s->motion->point[j];
        double arm = course->turns ? arm_length(course, point->position) : s->task->beam_m;
        if (!point->fixed && !point->foreign && arm > s->task->beam_m / 8 &&
            point->power * square(arm) > most) {
            most = point->power * square(arm);
            pilot = j;
        }
    }
    return pilot;
}

/* With the others taken off, a point finds its place, and its depth if that shows. False once it
 * moves by less than its error. */
static bool polish(struct search *s, int index, bool is_pilot, bool is_final) {
    struct moving_point *point = &s->motion->point[index];
    unsigned free = FREE_PLACE | (is_pilot ? s->plan.free : 0);
    /* On a straight course, a greater depth looks like a lower speed. */
    bool may_leave_plane = !(free & FREE_RATE) || s->motion->course.turns;
    bool is_deep = point->position.z != s->task->z;
    put_back(s, index);
    struct summit top =
        ascend(is_final ? &s->fine : &s->rough,
               free | (is_deep && may_leave_plane ? FREE_DEPTH : 0), s->motion, index);
    point->power = top.power;
    point->variance_x = top.variance_x;
    point->variance_y = top.variance_y;
    if (free & FREE_RATE) {
        s->motion->variance_rate = top.variance_rate;
    }
    if (is_pilot && is_final) {
        choose_amplification(s, index, top.power);
    }
    if (may_leave_plane && !is_deep && !is_final && is_sought(s, point)) {
        try_depth(s, index, top.power);
    }
    peel(s, index);
    double least = is_final ? 0 : HARMLESS_BEAMS * s->task->beam_m;
    return top.moved > fmax(least, sqrt(top.variance_x + top.variance_y));
}

static void sweep(const struct search *s, int sweeps) {
    int points = s->motion->points;
    for (int j = 0; j < sweeps * points && points > 1 && !s->failed; j++) {
        const struct peeled *p = &s->peeled[j % points];
        peel_off(s->motion, &p->trace, s->block, p->spare, p->signal);
    }
}

static void peel_known(struct search *s) {
    for (int j = 0; j < s->motion->points && !s->failed; j++) {
        peel(s, j);
        s->strongest = fmax(s->strongest, s->motion->point[j].power);
    }
    sweep(s, SWEEPS - 1);
}

/* Long waves part slowly, and what they leave would pass for another point. The pilot goes first,
 * since the others follow its course. False once no point that matters moves. */
static bool settle(struct search *s, bool is_final) {
    int pilot = find_pilot(s), points = s->motion->points;
    bool moves = false;
    for (int i = 0; i < points && !s->failed; i++) {
        int j = (i + max_int(pilot, 0)) % points;
        const struct moving_point *point = &s->motion->point[j];
        if (!point->foreign && (!is_final || j == pilot || is_sought(s, point))) {
            moves |=
                polish(s, j, j == pilot, is_final) && point->power > STRONG_SHARE * s->strongest;
        }
    }
    sweep(s, is_final ? 1 : 2);
    return moves && points > 1;
}

/* Each point pulls at its neighbours, so they all reach their places only by turns. */
static void converge(struct search *s, bool is_final) {
    bool moves = true;
    for (int done = 0; done < MOST_POLISHES && moves && !s->failed; done += s->motion->points) {
        moves = settle(s, is_final);
    }
}

static void gather_points(struct search *s) {
    struct motion *motion = s->motion;
    for (int before = -1;
         motion->points > before && motion->points < MAX_MOVING_POINTS - 1 && !s->failed;) {
        before = motion->points;
        scan(s);
        while (motion->points < MAX_MOVING_POINTS - 1 && !s->failed && add_point(s)) {
            if (!motion->point[motion->points - 1].foreign) {
                converge(s, false);
            }
        }
    }
}

/* Whether the sound of the pilot is clearly stronger in the second motion. */
static bool fits_better(const struct search *s, const struct motion *second, int pilot) {
    struct instants instants = s->fine.instants;
    double sum = 0, squares = 0;
    for (int k = 0; k < instants.count; k++) {
        double time_s = instant_at(instants, k);
        double gain = centred_beam_power(second, s->block, second->point[pilot], time_s) -
                      centred_beam_power(s->motion, s->block, s->motion->point[pilot], time_s);
        sum += gain;
        squares += square(gain);
    }
    return sum > sqrt(squares);
}

/* Goes back to the stated rate if that is as good as the refined one, or if a pass fits better with
 * that speed at another depth. */
static void weigh_stated_rate(struct search *s) {
    struct motion *motion = s->motion;
    const struct course *course = &motion->course;
    tyto_point stated = *s->plan.stated_rate;
    int pilot = find_pilot(s);
    double arm =
        course->turns && pilot >= 0 ? arm_length(course, motion->point[pilot].position) : 1;
    double harmless = HARMLESS_BEAMS * s->task->beam_m / arm / (s->rough.instants.length_s / 2);
    if (pilot < 0 ||
        point_distance(course->rate, stated) < fmax(harmless, 3 * sqrt(motion->variance_rate))) {
        motion->course.rate = stated;
    } else if (!course->turns && point_dot(course->rate, stated) > 0) {
        struct motion deep = *motion;
        scale_pass(&s->fine, point_length(stated) / point_length(course->rate), &deep);
        deep.course.rate = stated;
        put_back(s, pilot);
        ascend(&s->fine, FREE_PLACE | FREE_DEPTH, &deep, pilot);
        if (fits_better(s, &deep, pilot)) {
            *motion = deep;
        }
        peel(s, pilot);
    }
    if (point_distance(course->rate, stated) == 0) {
        motion->origin = course_value(course, s->plan.origin_s);
        motion->variance_rate = 0;
        s->plan.free &= ~FREE_RATE;
        converge(s, true);
    }
}

static struct search start_search(struct arena *arena, const struct motion_task *task,
                                  const struct sound_block *block, struct search_plan plan,
                                  struct motion *motion) {
    const tyto_region *region = &task->region;
    double step = SEARCH_STEP_BEAMS * task->beam_m;
    struct search s = {
        .task = task,
        .block = block,
        .motion = motion,
        .plan = plan,
        .rough = {task, block, instants_in(motion, block, SCAN_INSTANTS), plan.origin_s},
        .fine = {task, block, instants_in(motion, block, FINE_INSTANTS * effort_for(motion)),
                 plan.origin_s},
        .grid = {.region = *region,
                 .z = task->z,
                 .nx = (int)clamp(ceil((region->x_max - region->x_min) / step), 4, MOST_STEPS) + 1,
                 .ny =
                     (int)clamp(ceil((region->y_max - region->y_min) / step), 4, MOST_STEPS) + 1}};
    int places = KINDS * grid_size(&s.grid);
    s.map = NEW(arena, double, places);
    s.sorted = NEW(arena, double, places);
    s.alive = NEW(arena, int, places);
    s.failed = arena->failed;
    return s;
}

double strongest_moving_power(const struct motion_task *task, const struct sound_block *block,
                              struct motion *motion) {
    struct arena arena = {0};
    struct search s = start_search(&arena, task, block, (struct search_plan){0}, motion);
    if (!s.failed) {
        scan(&s);
    }
    double most = s.failed ? NAN : s.sorted[grid_size(&s.grid) - 1];
    arena_release(&arena);
    return most;
}

static bool end_search(struct search *s) {
    for (int j = 0; j < MAX_MOVING_POINTS; j++) {
        arena_release(&s->peeled[j].arena);
    }
    return !s->failed;
}

bool find_moving_points(const struct motion_task *task, const struct sound_block *block,
                        struct search_plan plan, struct motion *motion) {
    struct arena arena = {0};
    struct search s = start_search(&arena, task, block, plan, motion);
    peel_known(&s);
    gather_points(&s);
    converge(&s, true);
    if (plan.stated_rate && !s.failed) {
        weigh_stated_rate(&s);
    }
    arena_release(&arena);
    int first = 0;
    while (first < motion->points && motion->point[first].fixed) {
        first++;
    }
    motion->is_silent = first == motion->points;
    if (motion->is_silent) {
        motion->point[motion->points++] = (struct moving_point){.position = task_middle(task)};
    }
    lead_with(motion, first);
    return end_search(&s);
}

bool refit_moving_points(const struct motion_task *task, const struct sound_block *block,
                         struct search_plan plan, struct motion *motion) {
    struct arena arena = {0};
    struct search s = start_search(&arena, task, block, plan, motion);
    peel_known(&s);
    converge(&s, true);
    arena_release(&arena);
    return end_search(&s);
}
