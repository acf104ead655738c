/* How a band's sound divides, by the fit of its case. */
#include "map/fit/case_fit.h"
#include "map/fit/evidence.h"

/* Where the points carry less of a band than this, no room explains the waves that they leave. */
#define LEAST_DIRECT_SHARE 0.05

/* Sums over the band's bins, which are A-weighted unless they are called plain. */
struct bin_sums {
    double inside, plain_inside, outside; /* the direct sound of the sources */
    double late;                          /* echoes, and the room's share of the sources' beams */
    double diffuse, waves, noise;         /* what the points leave */
};

static void add_bin(const struct case_fit *fit, const struct map_task *task, int index,
                    struct bin_sums *sums) {
    const struct selection *s = fit->selection;
    const struct bin_powers *bin = &fit->spectrum[task->band->first + index];
    double plain = task_weight(task, index),
           weight = plain * a_weighting(task_frequency(task, index));
    for (int j = 0; j < s->model.count; j++) {
        double own = fit->role[j].echo ? 0 : bin->own[j];
        sums->late += weight * (bin->power[j] - own);
        if (point_in_region(&s->problem, &s->model.point[j])) {
            sums->inside += weight * own;
            sums->plain_inside += plain * own;
        } else {
            sums->outside += weight * own;
        }
    }
    double padding = task->csm->padding ? task->csm->padding[task->band->first + index] : 0;
    double rest = weight * fmax(bin->noise - padding, 0);
    sums->diffuse += rest * bin->diffuse;
    if (is_few_waves(task->csm, bin->samples)) {
        sums->waves += rest * (1 - bin->diffuse);
    } else {
        sums->noise += rest * (1 - bin->diffuse);
    }
}

/* The points' powers need not add up to what was heard, since their waves interfere. The rows have
 * the first claim, as they allow for that, and the other parts shrink to what is left. */
struct sound_parts fit_band_parts(const struct case_fit *fit, const struct map_task *task,
                                  const struct fit_summary *summary) {
    struct sound_parts parts = {.heard = task_weighted_power(task)};
    struct bin_sums sums = {0};
    for (int i = 0; fit->spectrum && i < task->band->count; i++) {
        if (fit->spectrum[task->band->first + i].fitted) {
            add_bin(fit, task, i, &sums);
        }
    }
    if (sums.inside > 0 && sums.plain_inside > 0) {
        double listed = (1 - summary->unexplained) * task_mean_power(task);
        parts.listed = fmin(listed * sums.inside / sums.plain_inside, parts.heard);
    }
    double outside = fmax(sums.outside, 0), room = fmax(sums.late, 0) + sums.diffuse;
    if (parts.listed + outside > LEAST_DIRECT_SHARE * parts.heard) {
        room += sums.waves;
    }
    double others = outside + room + sums.noise, left = parts.heard - parts.listed;
    double scale = others > left ? left / others : 1;
    parts.outside_region = scale * outside;
    parts.room = scale * room;
    parts.noise = scale * sums.noise;
    return parts;
}

double fit_floor(const struct case_fit *fit) {
    return fit->spectrum ? fit->floor_power : NAN;
}
