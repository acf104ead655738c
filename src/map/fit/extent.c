#include "map/fit/extent.h"

#include "map/fit/tuning.h"

#define LINE_THINNESS 0.06  /* its deviation across, over that along */
#define LINE_UNEVENNESS 0.3 /* the deviation of the steps between neighbours, over their mean */
enum { LEAST_ON_LINE = 5, LEAST_IN_CHAIN = 4, BROADBAND_BINS = 6 };

struct clustering {
    const struct fit_problem *problem;
    const struct fit_model *model;
    const struct coherence *pairs;
    bool reverberant;
    struct role *roles;
    int cluster[FIT_MAX_POINTS]; /* each point's, by one of its points */
};

double beams_between(const struct fit_problem *problem, const struct fit_model *model,
                     const struct role *roles, int first, int second) {
    return resolving_wavelength(problem, &model->point[first], &model->point[second]) /
           fmax(roles[first].wavelength, roles[second].wavelength);
}

static bool are_copies(const struct clustering *c, int i, int j) {
    struct coherence pair = c->pairs[i * c->model->count + j];
    /* In a room, everything is a copy of a tone. */
    return pair.peak > (1 + COHERENT) / 2 &&
           (isnan(pair.delay) ? !c->reverberant : fabs(pair.delay) < ECHO_DELAY_S);
}

static bool are_neighbours(const struct clustering *c, int i, int j) {
    return beams_between(c->problem, c->model, c->roles, i, j) < CLUSTER_BEAMS;
}

/* The shape of a faint point may be only the errors of a strong one. */
static bool is_shaped(const struct clustering *c, int point, double strongest) {
    return c->roles[point].power > strongest / 4 &&
           (point_is_directional(&c->model->point[point]) || c->roles[point].source != point);
}

/* Separate sources with one signal are plain points; the parts of a panel are not. */
static bool are_one_radiator(const struct clustering *c, int i, int j) {
    double strongest = fmax(c->roles[i].power, c->roles[j].power);
    bool shaped = is_shaped(c, i, strongest) || is_shaped(c, j, strongest);
    bool third = false;
    for (int k = 0; k < c->model->count; k++) {
        third |= k != i && k != j && !c->roles[k].echo && are_copies(c, i, k);
    }
    double reach = shaped ? 2 * RADIATOR_BEAMS : third ? CLUSTER_BEAMS : SAME_SOURCE_BEAMS;
    return are_copies(c, i, j) && beams_between(c->problem, c->model, c->roles, i, j) < reach;
}

static void link_points(struct clustering *c, bool (*linked)(const struct clustering *, int, int)) {
    int count = c->model->count;
    for (int j = 0; j < count; j++) {
        c->cluster[j] = c->roles[j].echo ? -1 : c->roles[j].source;
    }
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < i; j++) {
            int kept = c->cluster[j], gone = c->cluster[i];
            bool joins = kept != gone && kept >= 0 && gone >= 0 && linked(c, i, j);
            for (int k = 0; k < count && joins; k++) {
                c->cluster[k] = c->cluster[k] == gone ? kept : c->cluster[k];
            }
        }
    }
}

/* The strongest comes first. */
static int members_of(const struct clustering *c, int cluster, int *member) {
    int count = 0;
    for (int j = 0; j < c->model->count; j++) {
        if (c->cluster[j] == cluster) {
            bool strongest = count > 0 && c->roles[j].power > c->roles[member[0]].power;
            member[count++] = strongest ? member[0] : j;
            member[0] = strongest ? j : member[0];
        }
    }
    return count;
}

static void unite(struct clustering *c, const int *member, int count, bool radiator) {
    for (struct role *role = c->roles; role < c->roles + c->model->count; role++) {
        if (c->cluster[role->source] == c->cluster[member[0]]) {
            role->source = member[0];
        }
    }
    for (int i = 0; i < count; i++) {
        c->roles[member[i]].extended = true;
        c->roles[member[i]].radiator = radiator;
    }
}

static bool is_radiator(const struct clustering *c, const int *member, int count) {
    bool radiator = count > 0 && point_beaming(&c->model->point[member[0]]) > RADIATOR_BEAMING;
    for (int i = 1; i < count; i++) {
        radiator |= are_copies(c, member[0], member[i]) &&
                    c->roles[member[i]].power > FAINT_COPY * c->roles[member[0]].power;
    }
    return radiator;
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
 * number or their even steps along a line tell. */
static bool is_continuum(const struct clustering *c, const int *member, int count) {
    tyto_point point[FIT_MAX_POINTS];
    int sources = 0;
    bool extended = false;
    for (int i = 0; i < count; i++) {
        point[i] = point_on_plane(c->problem, &c->model->point[member[i]]);
        sources += c->roles[member[i]].source == member[i];
        extended |= c->roles[member[i]].extended;
    }
    int least = c->problem->bins >= BROADBAND_BINS ? LEAST_IN_CHAIN - extended : FINE_POINTS;
    return sources >= least ||
           (sources >= LEAST_ON_LINE && thinness(point, count) < LINE_THINNESS &&
            unevenness(point, count) < LINE_UNEVENNESS);
}

void find_extended_sources(const struct fit_problem *problem, const struct fit_model *model,
                           const struct coherence *pairs, bool reverberant, struct role *roles) {
    struct clustering c = {.problem = problem, .model = model, .pairs = pairs, .reverberant = reverberant, .roles = roles};
    int member[FIT_MAX_POINTS];
    link_points(&c, are_one_radiator);
    for (int cluster = 0; cluster < model->count; cluster++) {
        int count = members_of(&c, cluster, member);
        if (is_radiator(&c, member, count)) {
            unite(&c, member, count, true);
        } else if (count > 0) {
            roles[member[0]].radiator = point_is_directional(&model->point[member[0]]);
        }
    }
    link_points(&c, are_neighbours);
    for (int cluster = 0; cluster < model->count; cluster++) {
        int count = members_of(&c, cluster, member);
        if (is_continuum(&c, member, count)) {
            unite(&c, member, count, false);
        }
    }
}
