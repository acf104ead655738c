#include "map/fit/extent.h"

#include "map/fit/tuning.h"

enum { LEAST_ON_LINE = 5, LEAST_ON_PANEL = 8, LEAST_IN_CHAIN = 4, BROADBAND_BINS = 6 };

static bool are_copies(const struct fitted_points *p, int i, int j) {
    struct coherence pair = pair_of(p, i, j);
    /* In a room, everything is a copy of a tone. */
    return pair.peak > MOSTLY &&
           (isnan(pair.delay) ? !p->reverberant : fabs(pair.delay) < ECHO_DELAY_S);
}

static bool lie_at_one_depth(const struct fitted_points *p, int i, int j) {
    const struct point_variance *a = &p->variance[i], *b = &p->variance[j];
    double variance = a->of_inverse_range + b->of_inverse_range + square(MODEL_ERROR / 2);
    return square(a->inverse_range - b->inverse_range) / 2 < SURE_GAIN * variance;
}

/* The points along a line or over a panel have like levels and spectra. */
static bool are_neighbours(const struct fitted_points *p, int i, int j) {
    double wavelength = fmin(p->role[i].wavelength, p->role[j].wavelength);
    bool alike = p->problem->bins < BROADBAND_BINS ||
                 (fabs(log(power_ratio(p, i, j))) < -log(FAINT_RATIO / 2) &&
                  fmax(pair_of(p, i, j).overlap, pair_of(p, j, i).overlap) > COHERENT &&
                  lie_at_one_depth(p, i, j));
    return alike &&
           resolving_wavelength(p->problem, &p->point[i], &p->point[j]) <
               CLUSTER_BEAMS * wavelength &&
           (p->role[i].doubt == TYTO_DOUBT_RANGE) == (p->role[j].doubt == TYTO_DOUBT_RANGE);
}

/* The shape of a much fainter point may be only the errors of the other. */
static bool is_shaped(const struct fitted_points *p, int point, int other) {
    return power_ratio(p, point, other) > FAINT_RATIO &&
           (point_is_directional(&p->point[point]) || p->role[point].source != point);
}

/* Separate sources with one signal are plain points, and seldom three in a row. */
static bool are_one_radiator(const struct fitted_points *p, int i, int j) {
    bool third = false;
    for (int k = 0; k < p->count; k++) {
        third |= k != i && k != j && !p->role[k].echo && are_copies(p, i, k);
    }
    double reach = is_shaped(p, i, j) || is_shaped(p, j, i) ? 2 * NEIGHBOUR_BEAMS
                   : third                                  ? CLUSTER_BEAMS
                                                            : RESOLUTION_BEAMS;
    return are_copies(p, i, j) && beams_between(p, i, j) < reach &&
           p->role[i].doubt == p->role[j].doubt;
}

/* Writes each point's cluster as the number of one of its points, or -1 for an echo. */
static void find_clusters(const struct fitted_points *p,
                          bool (*linked)(const struct fitted_points *, int, int), int *cluster) {
    for (int j = 0; j < p->count; j++) {
        cluster[j] = p->role[j].echo ? -1 : p->role[j].source;
    }
    for (int i = 0; i < p->count; i++) {
        for (int j = 0; j < i; j++) {
            int kept = cluster[j], gone = cluster[i];
            bool joins = kept != gone && kept >= 0 && gone >= 0 && linked(p, i, j);
            for (int k = 0; k < p->count && joins; k++) {
                if (cluster[k] == gone) {
                    cluster[k] = kept;
                }
            }
        }
    }
}

struct members {
    int count, point[FIT_MAX_POINTS];
    int strongest;
};

static struct members members_of(const struct fitted_points *p, const int *cluster, int number) {
    struct members members = {0};
    for (int j = 0; j < p->count; j++) {
        if (cluster[j] != number) {
            continue;
        }
        if (members.count == 0 || power_ratio(p, j, members.strongest) > 1) {
            members.strongest = j;
        }
        members.point[members.count++] = j;
    }
    return members;
}

/* Their echoes go with them. */
static void unite(const struct fitted_points *p, const int *cluster, const struct members *members,
                  bool radiator) {
    for (int j = 0; j < p->count; j++) {
        if (cluster[p->role[j].source] == cluster[members->strongest]) {
            p->role[j].source = members->strongest;
        }
    }
    for (int i = 0; i < members->count; i++) {
        p->role[members->point[i]].extended = true;
        p->role[members->point[i]].radiator = radiator;
    }
}

/* Copies that cancel each other, and so are louder than all that is heard, are the poles of one
 * directional source. */
static bool is_extended_radiator(const struct fitted_points *p, const struct members *members) {
    const struct csm *csm = p->problem->task->csm;
    bool extended = 2 * point_beaming(&p->point[members->strongest]) > NOTABLE_TILT;
    for (int i = 0; i < members->count; i++) {
        extended |= are_copies(p, members->strongest, members->point[i]) &&
                    power_ratio(p, members->point[i], members->strongest) > MODEL_ERROR;
    }
    double heard = 0;
    for (int bin = 0; bin < csm->bins; bin++) {
        heard += csm_mean_power(csm, bin);
    }
    return extended && p->role[members->strongest].power < LOUDEST_ECHO * heard;
}

struct principal_axis {
    tyto_point centre, direction;
    double thinness; /* the deviation across it, over that along it */
};

static struct principal_axis principal_axis(const tyto_point *point, int count) {
    tyto_point mean =
        geometry_centroid(&(struct geometry){.count = count, .position = (tyto_point *)point});
    double xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < count; i++) {
        tyto_point offset = point_minus(point[i], mean);
        xx += offset.x * offset.x;
        xy += offset.x * offset.y;
        yy += offset.y * offset.y;
    }
    double apart = hypot(xx - yy, 2 * xy), angle = atan2(2 * xy, xx - yy) / 2;
    return (struct principal_axis){.centre = mean,
                                   .direction = {cos(angle), sin(angle), 0},
                                   .thinness = sqrt(fmax(xx + yy - apart, 0) / (xx + yy + apart))};
}

static tyto_point place_of(const struct fitted_points *p, int point) {
    return (tyto_point){p->point[point].value[AXIS_X], p->point[point].value[AXIS_Y], 0};
}

/* The outermost points stand for half a step beyond them. The line lies at its points' mean depth.
 */
static void find_ends(const struct fitted_points *p, const struct members *members) {
    tyto_point place[FIT_MAX_POINTS];
    double inverse_range = 0, power = 0, reach[2] = {0};
    int count = 0;
    for (int i = 0; i < members->count; i++) {
        int j = members->point[i];
        if (power_ratio(p, j, members->strongest) > MODEL_ERROR) {
            place[count++] = place_of(p, j);
            inverse_range += p->role[j].power * p->point[j].value[AXIS_INVERSE_RANGE];
            power += p->role[j].power;
        }
    }
    struct principal_axis axis = principal_axis(place, count);
    for (int i = 0; i < count; i++) {
        double along = point_dot(point_minus(place[i], axis.centre), axis.direction);
        reach[0] = fmin(reach[0], along);
        reach[1] = fmax(reach[1], along);
    }
    for (int side = 0; side < 2 && count > 2 && axis.thinness < LINE_THINNESS; side++) {
        tyto_point end = point_plus(
            axis.centre, point_scaled(axis.direction, reach[side] * count / (count - 1)));
        p->role[members->strongest].ends[side] = point_position(
            p->problem, &(struct fit_point){.value = {end.x, end.y, inverse_range / power}});
    }
}

static double unevenness(const tyto_point *point, int count) {
    double mean = 0, mean_square = 0;
    for (int i = 0; i < count; i++) {
        double nearest = INFINITY;
        for (int j = 0; j < count; j++) {
            if (j != i) {
                nearest = fmin(nearest, point_distance(point[i], point[j]));
            }
        }
        mean += nearest / count;
        mean_square += square(nearest) / count;
    }
    return sqrt(fmax(mean_square / square(mean) - 1, 0));
}

static bool stronger_points_line_up(const struct fitted_points *p, const struct members *members,
                                    int faintest) {
    tyto_point place[FIT_MAX_POINTS];
    int count = 0;
    for (int i = 0; i < members->count; i++) {
        int j = members->point[i];
        if (p->role[j].source == j && power_ratio(p, j, faintest) >= 1 &&
            point_in_region(p->problem, &p->point[j])) {
            place[count++] = place_of(p, j);
        }
    }
    return count >= LEAST_ON_LINE && principal_axis(place, count).thinness < LINE_THINNESS &&
           unevenness(place, count) < UNEVENNESS;
}

/* An edge may have fainter sources beside it, so the strongest points alone have to line up. */
static bool has_even_line(const struct fitted_points *p, const struct members *members) {
    bool found = false;
    for (int i = 0; i < members->count && !found; i++) {
        found = stronger_points_line_up(p, members, members->point[i]);
    }
    return found;
}

/* In one low bin, separate sources may well lie within a beam of each other. There, only their
 * number, a line or even steps tell. */
static bool is_continuum(const struct fitted_points *p, const struct members *members) {
    tyto_point place[FIT_MAX_POINTS];
    int sources = 0;
    bool extended = false;
    for (int i = 0; i < members->count; i++) {
        int j = members->point[i];
        place[i] = place_of(p, j);
        bool is_ghost =
            p->problem->task->wanders && power_ratio(p, j, members->strongest) < MODEL_ERROR;
        sources += p->role[j].source == j && !is_ghost;
        extended |= p->role[j].extended;
    }
    bool thin = principal_axis(place, members->count).thinness < LINE_THINNESS;
    if (p->problem->bins >= BROADBAND_BINS) {
        return sources > LEAST_ON_LINE ||
               (sources >= LEAST_IN_CHAIN - extended && (thin || extended));
    }
    return sources >= FINE_POINTS || has_even_line(p, members) ||
           (sources >= LEAST_ON_PANEL && (thin || unevenness(place, members->count) < UNEVENNESS));
}

void find_extended_sources(const struct fitted_points *p) {
    int cluster[FIT_MAX_POINTS];
    find_clusters(p, are_one_radiator, cluster);
    for (int number = 0; number < p->count; number++) {
        struct members members = members_of(p, cluster, number);
        if (members.count > 0 && is_extended_radiator(p, &members)) {
            unite(p, cluster, &members, true);
        } else if (members.count > 0) {
            p->role[members.strongest].radiator =
                point_is_directional(&p->point[members.strongest]);
        }
    }
    find_clusters(p, are_neighbours, cluster);
    for (int number = 0; number < p->count; number++) {
        struct members members = members_of(p, cluster, number);
        if (is_continuum(p, &members)) {
            unite(p, cluster, &members, false);
            find_ends(p, &members);
        }
    }
}
