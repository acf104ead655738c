#include "map/fit/roles.h"

#include "map/fit/echoes.h"
#include "map/fit/evidence.h"
#include "map/fit/extent.h"
#include "map/fit/tuning.h"

static struct role lone_source(const struct bin_powers *spectrum, int bins, int point) {
    struct role role = {.source = point, .group = point};
    double clear = 1e-300, wavenumber = 0;
    for (const struct bin_powers *bin = spectrum; bin < spectrum + bins; bin++) {
        if (bin->fitted) {
            role.power += bin->power[point];
            clear += square(clarity(bin, point));
            wavenumber += square(clarity(bin, point)) / bin->wavelength;
        }
    }
    role.wavelength = clear / wavenumber;
    return role;
}

/* Whether, where the points are heard, much is left that is not the microphones' own noise. */
static bool is_reverberant(const struct spectra *spectra, const struct bin_powers *spectrum,
                           int points) {
    double left = 0, total = 0;
    for (int index = 0; index < spectra->bins; index++) {
        const struct bin_powers *bin = &spectrum[index];
        double weight = 0;
        for (int j = 0; j < points && bin->fitted; j++) {
            weight = fmax(weight, square(square(clarity(bin, j))));
        }
        if (weight > 0 && is_few_waves(spectra, bin->samples)) {
            left += weight * bin->noise / spectra_mean_power(spectra, index);
        }
        total += weight;
    }
    return left > REVERBERANT_SHARE * total;
}

/* No real source is a point: its size, its directivity and the echoes from its own direction show
 * as coherent points within its beam. */
static bool is_satellite_of(const struct fitted_points *p, int host, int point) {
    struct coherence pair = pair_of(p, host, point);
    bool coherent = pair.total > (isnan(pair.delay) ? COHERENT : WANDER_COHERENCE);
    for (int k = 0; k < p->count; k++) {
        coherent |= is_prompt_copy(pair_of(p, k, host)) && is_prompt_copy(pair_of(p, k, point));
    }
    bool off_plane = p->point[point].traits & TRAIT_DEPTH && !p->problem->task->free_range;
    bool blurred = p->reverberant || off_plane || p->problem->task->wanders;
    double reach = coherent ? SAME_SOURCE_BEAMS : blurred ? IN_LINE_BEAMS : 0;
    return power_ratio(p, point, host) < 1 && beams_between(p, host, point) < reach;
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
                role[k].group = role[k].group == gone ? kept : role[k].group;
            }
        }
    }
}

bool assign_roles(struct arena *arena, const struct selection *s, const struct bin_powers *spectrum,
                  struct role *roles) {
    const struct map_task *task = s->problem.task;
    int count = s->model.count;
    struct fitted_points points = {.problem = &s->problem,
                                   .count = count,
                                   .point = s->model.point,
                                   .variance = s->variance,
                                   .pairs = measure_coherence(arena, task, spectrum, count),
                                   .reverberant = is_reverberant(task->spectra, spectrum, count),
                                   .role = roles};
    if (!points.pairs) {
        return false;
    }
    for (int j = 0; j < count; j++) {
        roles[j] = lone_source(spectrum, task->spectra->bins, j);
    }
    find_echoes(&points);
    join_satellites(&points);
    find_extended_sources(&points);
    find_groups(&points);
    return true;
}
