#include "map/motion/search.h"

#include "base/parallel.h"
#include "base/sorting.h"
#include "map/grid.h"
#include "map/motion/tuning.h"

#include <string.h>

enum { MOVING, FIXED, KINDS };
enum {
    PEAKS_PER_KIND = 8,
    MOST_STEPS = 200,
    REFINING_ROUNDS = 3,
    MOST_ROUNDS = 10,
    SCAN_PARTS = 8,
    FEWEST_KEPT = 100
};
enum { ALONG_X, ALONG_Y, ALONG_Z, SPEED };

struct peeled {
    struct arena arena;
    struct trace trace;
    float *signal, *spare;
};

struct search {
    const struct motion_task *task;
    const struct sound_block *block;
    struct motion *motion;
    double origin_s;
    struct instants few, many;
    struct grid grid;
    double *map, *sorted; /* [KINDS][grid] */
    int *alive, living;   /* the places in the map that are still scanned */
    int stage;
    double median[KINDS], strongest;
    int candidates;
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
    for (int k = 0; k < s->few.count; k += stride) {
        double arrival_s = instant_at(s->few, k);
        for (const int *i = first; i < end && (done == 0 || k % done != 0); i++) {
            struct moving_point point = {.position = grid_point(&s->grid, *i % size),
                                         .fixed = *i >= size};
            s->map[*i] +=
                beam_power(s->motion, s->block, point, emission_time(s->motion, point, arrival_s)) *
                stride / s->few.count;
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
    tyto_point centre = geometry_centroid(&s->motion->field->array);
    for (const struct moving_point *other = s->motion->point;
         other < s->motion->point + s->motion->points; other++) {
        apart &= other->fixed != point.fixed ||
                 point_distance(seen_on_plane(centre, other->position, s->task->z),
                                point.position) > APART_BEAMS * s->task->beam_m;
    }
    return apart;
}

static void shift(const struct search *s, int axis, double step, struct motion *motion,
                  struct moving_point *point) {
    tyto_point centre = geometry_centroid(&motion->field->array);
    if (axis == SPEED) {
        /* The point keeps its place in the middle of the excerpt. */
        struct course *course = &motion->course;
        double arm =
            course->turns
                ? fmax(hypot(point->position.x - course->hub.x, point->position.y - course->hub.y),
                       s->task->beam_m)
                : 1;
        double middle_s = s->many.start_s + s->many.length_s / 2,
               change = 2 * step / s->many.length_s / arm;
        course->rate.x += change;
        motion->origin = course_value(course, s->origin_s);
        struct pose back =
            pose_after(course, (tyto_point){-change * (middle_s - s->origin_s), 0, 0});
        point->position = pose_place(&back, point->position);
    } else if (axis == ALONG_Z) {
        tyto_point line = point_minus(point->position, centre);
        point->position = point_plus(
            centre, point_scaled(line, exp(clamp(2 * step / point_length(line), -0.2, 0.2))));
    } else {
        *(axis == ALONG_X ? &point->position.x : &point->position.y) += step;
    }
}

static double power_after(const struct search *s, int axis, double step,
                          struct moving_point point) {
    struct motion motion = *s->motion;
    shift(s, axis, step, &motion, &point);
    return mean_beam_power(&motion, s->block, point, s->many);
}

/* Along each of a set of axes in turn. Gives the power that it reaches. */
static double refine(const struct search *s, unsigned axes, double step,
                     struct moving_point *point) {
    double power = mean_beam_power(s->motion, s->block, *point, s->many);
    for (int round = 0, settled = 0; settled < REFINING_ROUNDS && round < MOST_ROUNDS; round++) {
        bool climbs = false;
        for (int axis = ALONG_X; axis <= SPEED; axis++) {
            if (axes >> axis & 1) {
                double move = parabola_peak(power_after(s, axis, -step, *point), power,
                                            power_after(s, axis, step, *point));
                climbs |= fabs(move) == 1 && axis != ALONG_Z;
                shift(s, axis, step * move, s->motion, point);
                power = mean_beam_power(s->motion, s->block, *point, s->many);
            }
        }
        settled += !climbs;
        step *= climbs ? 1.5 : 0.5;
    }
    return power;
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

/* Takes the best candidate that is left. False if that is no point. */
static bool add_point(struct search *s) {
    double most = 0, noise = block_power(s->motion, s->block);
    struct moving_point best = {0};
    for (const struct moving_point *point = s->candidate; point < s->candidate + s->candidates;
         point++) {
        double power =
            stands_apart(s, *point) ? mean_beam_power(s->motion, s->block, *point, s->few) : 0;
        double floor = OVER_MEDIAN * fmin(s->median[point->fixed],
                                          PLAIN_SHARE * s->motion->field->array.count * noise);
        power = power > floor ? power / (point->fixed ? FIXED_HANDICAP : 1) : 0;
        best = power > most ? *point : best;
        most = fmax(power, most);
    }
    if (!(most > fmax(OVER_NOISE * noise, FAINTEST_POINT * s->strongest))) {
        return false;
    }
    s->strongest = fmax(s->strongest, refine(s, 1 << ALONG_X | 1 << ALONG_Y,
                                             SCAN_STEP_BEAMS / 2 * s->task->beam_m, &best));
    s->motion->point[s->motion->points] = best;
    peel(s, s->motion->points++);
    return !s->failed;
}

/* With the others taken off, a point finds its place, and its depth if that shows. */
static void polish(struct search *s, int index, bool with_speed) {
    struct moving_point *point = &s->motion->point[index];
    unsigned axes = 1 << ALONG_X | 1 << ALONG_Y;
    double step = s->task->beam_m / 8;
    radiate(s->motion, &s->peeled[index].trace, s->peeled[index].signal, 1, s->block);
    double power = refine(s, axes | (with_speed ? 1 << SPEED : 0), step, point);
    double nearer = power_after(s, ALONG_Z, -2 * step, *point),
           farther = power_after(s, ALONG_Z, 2 * step, *point);
    if ((!with_speed || s->motion->course.turns) && fmax(nearer, farther) > power) {
        struct moving_point deep = *point;
        *point =
            refine(s, axes | 1 << ALONG_Z, 3 * step, &deep) > DEPTH_GAIN * power ? deep : *point;
    }
    point->power = power;
    if (index == 0 && !point->fixed) {
        struct motion other = *s->motion;
        other.convective = !other.convective;
        double ratio = mean_beam_power(&other, s->block, *point, s->many) /
                       mean_beam_power(s->motion, s->block, *point, s->many);
        s->motion->convective = (other.convective ? 1 / ratio : ratio) < PLAIN_SPREADING_GAIN;
    }
    peel(s, index);
}

static int first_moving(const struct motion *motion) {
    int index = 0;
    while (index < motion->points && motion->point[index].fixed) {
        index++;
    }
    return index;
}

/* Long waves part slowly, and what they leave would pass for another point. */
static void settle(struct search *s, bool is_rough) {
    struct motion *motion = s->motion;
    for (int j = 0; j < motion->points && !s->failed; j++) {
        polish(s, j, is_rough && j == first_moving(motion));
    }
    for (int j = 0; j < 2 * motion->points && motion->points > 1 && !s->failed; j++) {
        const struct peeled *p = &s->peeled[j % motion->points];
        peel_off(motion, &p->trace, s->block, p->spare, p->signal);
    }
}

static void gather_points(struct search *s, bool is_rough) {
    struct motion *motion = s->motion;
    for (int before = -1;
         motion->points > before && motion->points < MAX_MOVING_POINTS - 1 && !s->failed;) {
        before = motion->points;
        scan(s);
        while (motion->points < MAX_MOVING_POINTS - 1 && !s->failed && add_point(s)) {
            if (motion->points <= CAREFUL_POINTS) {
                settle(s, is_rough);
            }
        }
        if (motion->points > max_int(before, CAREFUL_POINTS)) {
            settle(s, is_rough);
        }
    }
}

static struct search start_search(struct arena *arena, const struct motion_task *task,
                                  const struct sound_block *block, struct motion *motion) {
    const tyto_region *region = &task->region;
    double step = SCAN_STEP_BEAMS * task->beam_m;
    struct search s = {
        .task = task,
        .block = block,
        .motion = motion,
        .few = instants_in(motion, block, SCAN_INSTANTS),
        .many = instants_in(motion, block, FINE_INSTANTS),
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
    struct search s = start_search(&arena, task, block, motion);
    if (!s.failed) {
        scan(&s);
    }
    double most = s.failed ? NAN : s.sorted[grid_size(&s.grid) - 1];
    arena_release(&arena);
    return most;
}

bool find_moving_points(const struct motion_task *task, const struct sound_block *block,
                        bool is_rough, double origin_s, struct motion *motion) {
    const tyto_region *region = &task->region;
    struct arena arena = {0};
    struct search s = start_search(&arena, task, block, motion);
    s.origin_s = origin_s;
    motion->points = 0;
    gather_points(&s, is_rough);
    arena_release(&arena);
    for (int j = 0; j < MAX_MOVING_POINTS; j++) {
        arena_release(&s.peeled[j].arena);
    }
    int first = first_moving(motion);
    motion->is_silent = first == motion->points;
    if (motion->is_silent) {
        motion->point[motion->points++] =
            (struct moving_point){.position = {(region->x_min + region->x_max) / 2,
                                               (region->y_min + region->y_max) / 2, task->z}};
    }
    struct moving_point leader = motion->point[first];
    motion->point[first] = motion->point[0];
    motion->point[0] = leader;
    return !s.failed;
}
