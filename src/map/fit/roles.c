#include "map/fit/roles.h"

#include "map/fit/echoes.h"
#include "map/fit/evidence.h"
#include "map/fit/extent.h"
#include "map/fit/reverberation.h"
#include "map/fit/tuning.h"

static struct role lone_source(const struct csm *csm, const struct bin_powers *spectrum,
                               int point) {
    const tyto_point none = {NAN, NAN, NAN};
    struct role role = {.source = point, .group = point, .power = 1e-300, .ends = {none, none}};
    double clear = 1e-300, wavenumber = 0;
    for (const struct bin_powers *bin = spectrum; bin < spectrum + csm->bins; bin++) {
        if (bin->fitted) {
            double own = bin->own[point],
                   weight = square(own / (own + bin->noise / csm->channels)) + 1e-12;
            role.power += own;
            role.evidence += bin_gain(bin, point) / (bin->tonal ? LOBE_BINS : 1);
            role.tonality += bin->tonal * own;
            clear += weight;
            wavenumber += weight / bin->wavelength;
        }
    }
    role.tonality /= role.power;
    role.wavelength = clear / wavenumber;
    return role;
}

/* A steady tone is one sample of the room, so its speckle may well be louder than its source's
 * beam. */
static bool is_unproven_tone(const struct fitted_points *p, int point, double tone_gain) {
    return p->reverberant && p->role[point].tonality > MOSTLY &&
           tone_gain < CHANCE_GAIN + log(count_beams(p->problem, p->problem->beam_width));
}

/* What is the reverberation of others is no part of a point's own sound. */
static void remove_late_share(struct role *role, struct bin_powers *spectrum, int bins, int point) {
    role->power *= 1 - role->late_share;
    for (int bin = 0; bin < bins; bin++) {
        spectrum[bin].variance[point] += square(role->late_share * spectrum[bin].own[point]);
        spectrum[bin].own[point] *= 1 - role->late_share;
    }
}

/* No real source is a point: its size, its directivity and the echoes from its own direction show
 * as coherent points within its beam. */
static bool is_satellite_of(const struct fitted_points *p, int host, int point) {
    struct coherence pair = pair_of(p, host, point);
    bool coherent = pair.total > (isnan(pair.delay) ? COHERENT : FAINT_RATIO);
    for (int k = 0; k < p->count; k++) {
        coherent |= is_prompt_copy(pair_of(p, k, host)) && is_prompt_copy(pair_of(p, k, point));
    }
    unsigned freed = p->point[point].freed;
    if (power_ratio(p, point, host) < FAINT_RATIO) {
        freed |= p->point[host].freed;
    }
    bool off_plane = freed & FREE_DEPTH && !p->problem->task->free_range;
    bool blurred = p->reverberant || off_plane || p->problem->task->wanders;
    double reach = coherent ? RESOLUTION_BEAMS : blurred ? IN_LINE_BEAMS : 0;
    return power_ratio(p, point, host) < 1 &&
           resolving_wavelength(p->problem, &p->point[host], &p->point[point]) <
               reach * p->role[point].wavelength;
}

static void join_satellites(const struct fitted_points *p) {
    struct role *role = p->role;
    for (int j = 0; j < p->count; j++) {
        double nearest = INFINITY;
        for (int i = 0; i < p->count && !role[j].echo; i++) {
            if (!role[i].echo && is_satellite_of(p, i, j) && beams_between(p, i, j) < nearest) {
                nearest = beams_between(p, i, j);
                role[j].source = i;
            }
        }
    }
    for (int j = 0; j < p->count; j++) {
        while (role[role[j].source].source != role[j].source) {
            role[j].source = role[role[j].source].source;
        }
    }
}

static void find_groups(const struct fitted_points *p) {
    struct role *role = p->role;
    for (int j = 0; j < p->count; j++) {
        role[j].group = role[j].source;
    }
    for (int i = 0; i < p->count; i++) {
        for (int j = 0; j < i; j++) {
            int kept = role[j].group, gone = role[i].group;
            bool joins =
                role[i].source == i && role[j].source == j && pair_of(p, i, j).peak > COHERENT;
            for (int k = 0; k < p->count && joins; k++) {
                if (role[k].group == gone) {
                    role[k].group = kept;
                }
            }
        }
    }
}

bool assign_roles(struct arena *arena, const struct selection *s, struct bin_powers *spectrum,
                  const double *tone_gain, struct role *roles) {
    const struct map_task *task = s->problem.task;
    int count = s->model.count;
    struct fitted_points points = {.problem = &s->problem,
                                   .count = count,
                                   .spectrum = spectrum,
                                   .point = s->model.point,
                                   .variance = s->variance,
                                   .pairs = measure_coherence(arena, task, spectrum, count),
                                   .reverberant = is_reverberant(task->csm, spectrum, count),
                                   .role = roles};
    if (!points.pairs) {
        return false;
    }
    for (int j = 0; j < count; j++) {
        roles[j] = lone_source(task->csm, spectrum, j);
        if (is_unproven_tone(&points, j, tone_gain[j])) {
            roles[j].doubt = TYTO_DOUBT_PLACE;
        }
    }
    find_echoes(&points);
    for (int j = 0; j < count; j++) {
        remove_late_share(&roles[j], spectrum, task->csm->bins, j);
    }
    join_satellites(&points);
    find_extended_sources(&points);
    find_groups(&points);
    return true;
}
