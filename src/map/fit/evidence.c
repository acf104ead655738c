#include "map/fit/evidence.h"

#define MOST_SNAPSHOTS 1e5
#define WEAKEST_SHARE 1e-6  /* of the band's power, that a source must explain */
#define COHERENT_SHARE 0.08 /* that lets a source in without an eigenvalue of its own */
#define CHANCE_GAIN 6.5

static double degrees_of_freedom(const struct fit_problem *problem, const struct fit_model *model) {
    return square(problem->microphones) - (1 + problem->axes) * model->count - 1;
}

/* With K snapshots and a true model, each entry of the whitened C - R has variance 1 / K. Read
 * backwards, the misfit gives K. That needs no stated count, and model errors lower it, so the
 * test is sharp on clean data and cautious on poor data. */
static double bin_snapshots(const struct fit_problem *problem, const struct fit_model *model,
                            int bin) {
    double stated = problem->task->spectra->snapshots, most = stated > 0 ? stated : MOST_SNAPSHOTS;
    return 1 / fmax(model->levels[bin].misfit / degrees_of_freedom(problem, model), 1 / most);
}

double effective_snapshots(const struct fit_problem *problem, const struct fit_model *model) {
    double sum = 0;
    for (int bin = 0; bin < problem->bins; bin++) {
        sum += bin_snapshots(problem, model, bin);
    }
    return sum / problem->bins;
}

/* What the best of all positions gains from noise alone, but for about one band in a thousand.
 * Each further bin adds a free power, which gains half a chi-square half of the time. */
static double chance_gain(const struct fit_problem *problem) {
    const tyto_region *region = &problem->task->region;
    double beams = (1 + (region->x_max - region->x_min) / problem->beam_width) *
                   (1 + (region->y_max - region->y_min) / problem->beam_width);
    double further = problem->bins - 1;
    return CHANCE_GAIN + log(beams) + 0.3 * further + 3.5 * sqrt(further);
}

/* The band power that moves from the noise to the sources. */
static double power_explained(const struct fit_problem *problem, const struct fit_model *larger,
                              const struct fit_model *smaller) {
    double sum = 0;
    for (int i = 0; i < problem->bins; i++) {
        double drop = smaller->levels[i].noise - larger->levels[i].noise;
        sum += problem->bin[i].weight * problem->bin[i].scale * drop;
    }
    return sum * (1 - (double)larger->count / problem->microphones);
}

static double power_above_noise(const struct fit_problem *problem) {
    double sum = 0;
    for (int i = 0; i < problem->bins; i++) {
        sum += problem->bin[i].weight * problem->bin[i].scale * (1 - problem->bin[i].noise);
    }
    return sum;
}

double evidence_for(struct likelihood *likelihood, const struct fit_model *larger,
                    const struct fit_model *smaller) {
    const struct fit_problem *problem = likelihood->problem;
    double explained = power_explained(problem, larger, smaller);
    bool prominent = explained > COHERENT_SHARE * power_above_noise(problem);
    if (!prominent && explained < WEAKEST_SHARE * problem->power +
                                      SMEAR_MARGIN * smear_absorbed(likelihood, smaller, larger)) {
        return 0;
    }
    double sum = 0, freedom = degrees_of_freedom(problem, larger);
    for (int bin = 0; bin < problem->bins; bin++) {
        double gain = smaller->levels[bin].cost - larger->levels[bin].cost;
        gain *= bin_snapshots(problem, larger, bin);
        if (gain > 0 && problem->task->spectra->snapshots == 0) {
            /* Student's correction: few microphones leave the snapshot count uncertain. */
            gain = freedom / 2 * log1p(2 * gain / freedom);
        }
        bool counts = gain < 0 || prominent || larger->levels[bin].within_rank;
        sum += counts ? problem->bin[bin].weight * gain : 0;
    }
    return sum / chance_gain(problem);
}

bool leaves_room(struct likelihood *likelihood, const struct fit_model *model) {
    const struct fit_problem *problem = likelihood->problem;
    return problem->task->spectra->block_seconds == 0 ||
           misfit_share(problem, model) >
               SMEAR_MARGIN * smear_power(likelihood, model) / problem->power;
}
