#include "map/fit/extent.h"

#include "map/fit/tuning.h"

enum { LEAST_ON_LINE = 5, LEAST_ON_PANEL = 8, LEAST_IN_CHAIN = 4, BROADBAND_BINS = 6 };

static bool are_copies(const struct fitted_points *p, int i, int j) {
    struct coherence pair = pair_of(p, i, j);
    /* In a room, everything is a copy of a tone. */
    return pair.peak > (1 + COHERENT) / 2 &&
           (isnan(pair.delay) ? !p->reverberant : fabs(pair.delay) < ECHO_DELAY_S);
}

static bool are_neighbours(const struct fitted_points *p, int i, int j) {
    return beams_between(p, i, j) < CLUSTER_BEAMS;
}

/* The shape of a much fainter point may be only the errors of the other. */
static bool is_shaped(const struct fitted_points *p, int point, int other) {
    return power_ratio(p, point, other) > 0.25 &&
           (point_is_directional(&p->point[point]) || p->role[point].source != point);
}

/* Separate sources with one signal are plain points, and seldom three in a row. */
static bool are_one_radiator(const struct fitted_points *p, int i, int j) {
    bool third = false;
    for (int k = 0; k < p->count; k++) {
        third |= k != i && k != j && !p->role[k].echo && are_copies(p, i, k);
    }
    double reach = is_shaped(p, i, j) || is_shaped(p, j, i) ? RADIATOR_BEAMS
                   : third                                  ? CLUSTER_BEAMS
                                                            : SAME_SOURCE_BEAMS;
    return are_copies(p, i, j) && beams_between(p, i, j) < reach;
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
                cluster[k] = cluster[k] == gone ? kept : cluster[k];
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

static bool is_extended_radiator(const struct fitted_points *p, const struct members *members) {
    bool extended = point_beaming(&p->point[members->strongest]) > RADIATOR_BEAMING;
    for (int i = 0; i < members->count; i++) {
        extended |= are_copies(p, members->strongest, members->point[i]) &&
                    power_ratio(p, members->point[i], members->strongest) > RADIATOR_PART;
    }
    return extended;
}

static double thinness(const tyto_point *point, int count) {
    tyto_point mean =
        geometry_centroid(&(struct geometry){.count = count, .position = (tyto_point *)point});
    double xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < count; i++) {
        tyto_point offset = point_minus(point[i], mean);
        xx += offset.x * offset.x;
        xy += offset.x * offset.y;
        yy += offset.y * offset.y;
    }
    double apart = hypot(xx - yy, 2 * xy);
    return sqrt(fmax(xx + yy - apart, 0) / (xx + yy + apart));
}

static double unevenness(const tyto_point *point, int count) {
    double mean = 0, mean_square = 0;
    for (int i = 0; i < count; i++) {
        double nearest = INFINITY;
        for (int j = 0; j < count; j++) {
            nearest = j == i ? nearest : fmin(nearest, point_distance(point[i], point[j]));
        }
        mean += nearest / count;
        mean_square += square(nearest) / count;
    }
    return sqrt(fmax(mean_square / square(mean) - 1, 0));
}

/* In one low bin, separate sources may well lie within a beam of each other. There, only their
 * number, a line or even steps tell. */
static bool is_continuum(const struct fitted_points *p, const struct members *members) {
    tyto_point place[FIT_MAX_POINTS];
    int sources = 0;
    bool extended = false;
    for (int i = 0; i < members->count; i++) {
        int j = members->point[i];
        place[i] = (tyto_point){p->point[j].value[AXIS_X], p->point[j].value[AXIS_Y], 0};
        bool is_ghost =
            p->problem->task->wanders && power_ratio(p, j, members->strongest) < GHOST_RATIO;
        sources += p->role[j].source == j && !is_ghost;
        extended |= p->role[j].extended;
    }
    int least = p->problem->bins >= BROADBAND_BINS ? LEAST_IN_CHAIN - extended : FINE_POINTS;
    bool on_line = sources >= LEAST_ON_LINE && thinness(place, members->count) < LINE_THINNESS;
    bool many = sources >= LEAST_ON_PANEL;
    bool even = (on_line || many) && unevenness(place, members->count) < UNEVENNESS;
    return sources >= least || even || (on_line && many);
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
        }
    }
}
