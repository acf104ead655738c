#include "map/fit/roles.h"

#include "map/fit/evidence.h"
#include "map/fit/extent.h"
#include "map/fit/tuning.h"

struct casting {
    const struct fit_problem *problem;
    const struct fit_model *model;
    const struct point_variance *variance;
    const struct coherence *pairs;
    struct role *roles;
    bool reverberant;
};

static struct coherence pair_of(const struct casting *c, int first, int second) {
    return c->pairs[first * c->model->count + second];
}

static void weigh_point(const struct bin_powers *spectrum, int bins, int point, struct role *role) {
    double clear = 1e-300, wavenumber = 0;
    *role = (struct role){.source = point, .group = point};
    for (const struct bin_powers *bin = spectrum; bin < spectrum + bins; bin++) {
        if (bin->fitted) {
            role->power += bin->power[point];
            clear += square(clarity(bin, point));
            wavenumber += square(clarity(bin, point)) / bin->wavelength;
        }
    }
    role->wavelength = clear / wavenumber;
}

/* Whether, where the points are heard, much is left that is not the microphones' own noise. */
static bool is_reverberant(const struct spectra *spectra, const struct bin_powers *spectrum,
                           int points) {
    double left = 0, total = 0;
    for (int index = 0; index < spectra->bins; index++) {
        const struct bin_powers *bin = &spectrum[index];
        double weight = 0;
        for (int j = 0; j < points && bin->fitted; j++) {
            weight = fmax(weight, pow(clarity(bin, j), 4));
        }
        if (weight > 0 && is_few_waves(spectra, bin->samples)) {
            left += weight * bin->noise / spectra_mean_power(spectra, index);
        }
        total += weight;
    }
    if (DEBUG) fprintf(stderr, "reverb %.2f\n", left / total);
    return left > T(REVERB_,0.2) * total;
}

static double range_of(const struct casting *c, int point) {
    return point_distance(point_position(c->problem, &c->model->point[point]), c->problem->centre);
}

/* The least range that the wave's curvature allows, or the plane's if it shows no other. */
static double least_range(const struct casting *c, int point) {
    if (!(c->model->point[point].traits & TRAIT_DEPTH)) {
        return range_of(c, point);
    }
    double nearness = c->model->point[point].value[AXIS_NEARNESS];
    return range_of(c, point) * nearness /
           (nearness + 2 * sqrt(c->variance[point].of[AXIS_NEARNESS]));
}

static double most_range(const struct casting *c, int point) {
    double nearness = c->model->point[point].value[AXIS_NEARNESS];
    return range_of(c, point) * nearness /
           fmax(nearness - 2 * sqrt(c->variance[point].of[AXIS_NEARNESS]), 0);
}

/* Whether the wall that would mirror one point in the other leaves the whole array on the first's
 * side. */
static bool wall_clears_array(const struct casting *c, int source, int image) {
    const struct geometry *array = &c->problem->task->field->array;
    tyto_point near = point_position(c->problem, &c->model->point[source]),
               far = point_position(c->problem, &c->model->point[image]);
    bool clear = true;
    for (int i = 0; i < array->count && clear; i++) {
        clear = point_distance(array->position[i], near) < point_distance(array->position[i], far);
    }
    return clear;
}

/* Two loudspeakers with one signal are, to an array, a source and a wall halfway between them. So a
 * copy counts as an echo only if it is clearly later or farther, and no louder than a wall could
 * make it. */
static bool is_echo_of(const struct casting *c, int source, int point) {
    struct coherence pair = pair_of(c, source, point);
    double share = c->roles[point].power / c->roles[source].power, range = range_of(c, source);
    if (pair.peak < COHERENT || pair.delay < -ECHO_DELAY_S || is_prompt_copy(pair)) {
        return false;
    }
    bool farther =
        least_range(c, point) > ECHO_RANGE_RATIO * range && wall_clears_array(c, source, point);
    if (pair.delay > ECHO_DELAY_S) {
        double travelled = range + pair.delay * c->problem->task->field->speed;
        return farther || share * square(travelled / range) < LOUDEST_ECHO;
    }
    /* The parts of a panel can seem farther too, but they are neither later nor far aside. */
    double extra = least_range(c, point) - range;
    bool distinct = pair.delay * c->problem->task->field->speed > extra / 2 ||
                    (isnan(pair.delay) && extra > 0.6 * range && !point_is_directional(&c->model->point[source])) ||
                    beams_between(c->problem, c->model, c->roles, source, point) > RADIATOR_BEAMS;
    return farther && distinct && share * square(1 + extra / range) < LOUDEST_ECHO;
}

static int origin_of(const struct casting *c, int point) {
    while (c->roles[point].echo) {
        point = c->roles[point].source;
    }
    return point;
}

static void find_echoes(struct casting *c) {
    int count = c->model->count;
    for (int j = 0; j < count; j++) {
        double best = 0;
        int parent = -1;
        for (int i = 0; i < count; i++) {
            if (origin_of(c, i) != j && pair_of(c, i, j).peak > best && is_echo_of(c, i, j)) {
                best = pair_of(c, i, j).peak;
                parent = i;
            }
        }
        c->roles[j].echo = parent >= 0;
        c->roles[j].source = parent >= 0 ? parent : j;
    }
}

/* No real source is a point: its size and its directivity show as faint or coherent points within
 * its beam. */
static bool is_satellite_of(const struct casting *c, int host, int point) {
    double share = c->roles[point].power / c->roles[host].power;
    bool coherent = pair_of(c, host, point).total > (isnan(pair_of(c, host, point).delay) ? COHERENT : T(SC_,0.25));
    for (int k = 0; k < c->model->count; k++) {
        coherent |= is_prompt_copy(pair_of(c, k, host)) && is_prompt_copy(pair_of(c, k, point));
    }
    /* Only their distances would tell them apart, and errors mimic that. */
    bool in_line = (c->reverberant || (c->model->point[point].traits & TRAIT_DEPTH && !c->problem->task->free_range)) &&
                   beams_between(c->problem, c->model, c->roles, host, point) < IN_LINE_BEAMS;
    return share < 1 && (coherent || in_line || share < SATELLITE_SHARE) &&
           beams_between(c->problem, c->model, c->roles, host, point) <
               SAME_SOURCE_BEAMS * (coherent && share < FAINT_COPY ? 2 : 1);
}

static void join_satellites(struct casting *c) {
    struct role *roles = c->roles;
    int count = c->model->count;
    for (int j = 0; j < count; j++) {
        double nearest = INFINITY;
        for (int i = 0; i < count && !roles[j].echo; i++) {
            if (!roles[i].echo && is_satellite_of(c, i, j) && beams_between(c->problem, c->model, roles, i, j) < nearest) {
                nearest = beams_between(c->problem, c->model, roles, i, j);
                roles[j].source = i;
            }
        }
    }
    for (int j = 0; j < count; j++) {
        while (roles[roles[j].source].source != roles[j].source) {
            roles[j].source = roles[roles[j].source].source;
        }
    }
}

static void find_groups(struct casting *c) {
    struct role *roles = c->roles;
    int count = c->model->count;
    for (int j = 0; j < count; j++) {
        roles[j].group = roles[j].source;
    }
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < i; j++) {
            int kept = roles[j].group, gone = roles[i].group;
            bool joins = roles[i].source == i && roles[j].source == j &&
                         pair_of(c, i, j).peak > COHERENT;
            for (int k = 0; k < count && joins; k++) {
                roles[k].group = roles[k].group == gone ? kept : roles[k].group;
            }
        }
    }
}

/* In a room, the echoes from one direction run together, and a point stands for them all. One that
 * is visibly far needs less coherence, as the blocks keep little of so late a copy. */
struct likeness {
    int parent;         /* the source that the point is most like, or -1 */
    double late, total; /* coherence with all sources, as in struct coherence */
    double share;       /* its power over theirs */
};

static struct likeness compare_with_sources(const struct casting *c, int point) {
    struct likeness found = {.parent = -1};
    double most = 0, louder = 0;
    for (int i = 0; i < c->model->count; i++) {
        if (i == point || c->roles[i].echo ||
            c->roles[i].power < c->roles[point].power / LOUDEST_ECHO) {
            continue;
        }
        struct coherence pair = pair_of(c, i, point);
        double late = fmax(pair.late, 0),
               total = isnan(pair.delay) && c->roles[i].power > c->roles[point].power ? fmax(pair.total, 0) : 0;
        found.parent = late + total > most ? i : found.parent;
        most = fmax(most, late + total);
        found.late += late;
        found.total += total;
        louder += c->roles[i].power;
    }
    found.share = c->roles[point].power / louder;
    return found;
}

static bool is_reverberation(const struct casting *c, int point, const struct likeness *like) {
    const struct map_task *task = c->problem->task;
    double range = range_of(c, like->parent);
    if (DEBUG) fprintf(stderr, "late %d %.2f share %.2f total %.2f\n", point, like->late, like->share, like->total);
    if (is_prompt_copy(pair_of(c, like->parent, point))) {
        return false;
    }
    if (c->reverberant && like->share < T(RS_,0.35) && like->total > T(RT_,0.6)) {
        return true;
    }
    if (least_range(c, point) > ECHO_RANGE_RATIO * range) {
        double delay = (range_of(c, point) - range) / task->field->speed;
        return like->late > LATE_SHARE * square(coherence_kept(task->spectra, delay));
    }
    bool near = most_range(c, point) < 2 * range;
    return like->share < T(LS_,0.5) && like->late > (near ? T(NEAR_,2.5) : 1) * LATE_SHARE;
}

static void find_reverberation(struct casting *c) {
    for (int j = 0; j < c->model->count; j++) {
        struct likeness like = compare_with_sources(c, j);
        if (!c->roles[j].echo && like.parent >= 0 && is_reverberation(c, j, &like)) {
            c->roles[j].echo = true;
            c->roles[j].source = like.parent;
        }
    }
}

/* Points each echo at the source that its chain of copies starts from. */
static void time_echoes(struct casting *c) {
    int origin[FIT_MAX_POINTS];
    for (int j = 0; j < c->model->count; j++) {
        origin[j] = origin_of(c, j);
        for (int link = j; link != origin[j]; link = c->roles[link].source) {
            int parent = c->roles[link].source;
            double measured = pair_of(c, parent, link).delay;
            c->roles[j].delay += measured > ECHO_DELAY_S ? measured
                                                         : (range_of(c, link) - range_of(c, parent)) /
                                                               c->problem->task->field->speed;
        }
    }
    for (int j = 0; j < c->model->count; j++) {
        c->roles[j].source = origin[j];
    }
}

bool assign_roles(struct arena *arena, const struct selection *s,
                  const struct bin_powers *spectrum, struct role *roles) {
    const struct map_task *task = s->problem.task;
    struct casting c = {.problem = &s->problem,
                        .model = &s->model,
                        .variance = s->variance,
                        .pairs = measure_coherence(arena, task, spectrum, s->model.count),
                        .roles = roles,
.reverberant = is_reverberant(task->spectra, spectrum, s->model.count)};
    if (!c.pairs) {
        return false;
    }
    for (int j = 0; j < s->model.count; j++) {
        weigh_point(spectrum, task->spectra->bins, j, &roles[j]);
    }
    find_echoes(&c);
    find_reverberation(&c);
    time_echoes(&c);
    join_satellites(&c);
    find_extended_sources(&s->problem, &s->model, c.pairs, c.reverberant, roles);
    find_groups(&c);
    for (int j = 0; j < s->model.count && DEBUG; j++) {
        const double *v = s->model.point[j].value;
        int best = 0;
        for (int i = 0; i < s->model.count; i++) if (roles[i].power > roles[j].power && (pair_of(&c, i, j).peak > pair_of(&c, best, j).peak || roles[best].power <= roles[j].power)) best = i;
        fprintf(stderr, "%2d %7.3f %7.3f s %.2f+-%.2f t %5.1f %5.1f %5.1f %6.1f dB f %.0f src %d grp %d %s%s | %d coh %.2f %.2f %.1f ms %.1f beams\n", j, v[0], v[1], v[2], sqrt(s->variance[j].of[2]), v[3], v[4], v[5], 10 * log10(roles[j].power), 343 / roles[j].wavelength, roles[j].source, roles[j].group, roles[j].echo ? "ECHO" : "", roles[j].extended ? "EXT" : "", best, pair_of(&c, best, j).peak, pair_of(&c, best, j).total, 1e3 * pair_of(&c, best, j).delay, beams_between(c.problem, c.model, roles, best, j));
    }
    return true;
}
