/* What is known of a fit's points, and what each of them is: a source, a part of one, or an echo.
 */
#ifndef TYTO_MAP_FIT_POINTS_H
#define TYTO_MAP_FIT_POINTS_H

#include "map/fit/coherence.h"

/* A source goes by its strongest point, and a group by one of its sources. */
struct role {
    int source; /* that the point is part of, or an echo of */
    int group;
    bool echo, extended;
    tyto_doubt doubt;
    double tonality;    /* the share of its power that lies in tones */
    double evidence;    /* the log-likelihood that all bins gain from it */
    tyto_point ends[2]; /* of a line; NAN for any other source */
    double late_share;  /* of its power that is the reverberation of other points */
    bool radiator;      /* its directivity may change with frequency */
    double delay;       /* of an echo, in seconds after its source; NAN if unknown */
    double power;       /* over all bins */
    double wavelength;  /* at which it is heard most clearly */
};

struct fitted_points {
    const struct fit_problem *problem;
    int count;
    const struct fit_point *point;
    const struct point_variance *variance;
    const struct coherence *pairs; /* [count][count] */
    const struct bin_powers *spectrum;
    bool reverberant;
    struct role *role;
};

static inline struct coherence pair_of(const struct fitted_points *p, int first, int second) {
    return p->pairs[first * p->count + second];
}

static inline double power_ratio(const struct fitted_points *p, int point, int other) {
    return p->role[point].power / p->role[other].power;
}

/* At the longer of the wavelengths at which the two are heard best. */
static inline double beams_between(const struct fitted_points *p, int first, int second) {
    return resolving_wavelength(p->problem, &p->point[first], &p->point[second]) /
           fmax(p->role[first].wavelength, p->role[second].wavelength);
}

#endif
