#include "map/fit/evidence.h"

#include "map/fit/tuning.h"

#include <stdlib.h>

double redundancy(int bins) {
    return 1 + BIN_CORRELATION * (bins - 1);
}

bool is_few_waves(const struct csm *csm, double samples) {
    return samples < fmin(FEW_WAVES, csm->snapshots > 0 ? csm->snapshots / 2 : INFINITY);
}

static int by_falling_value(const void *first, const void *second) {
    const double *a = first, *b = second;
    return (*a < *b) - (*a > *b);
}

/* The best few bins pay for the number of ways to choose them. */
double pooled_gain(double *gains, int count) {
    qsort(gains, count, sizeof *gains, by_falling_value);
    double sum = 0, log_ways = 0, best = 0;
    for (int i = 0; i < count; i++) {
        sum += fmin(gains[i], 0);
    }
    for (int i = 0; i < count; i++) {
        sum += fmax(gains[i], 0);
        log_ways += log((double)(count - i) / (i + 1));
        best = fmax(best, (sum - log_ways) / redundancy(i + 1));
    }
    return best;
}

static bool is_split(const struct fit_problem *problem, const struct fit_model *model, int extra) {
    bool split = false;
    for (int j = 0; j < model->count && model->point[extra].freed == FREE_PLACE; j++) {
        split |= j != extra &&
                 beams_apart(problem, &model->point[extra], &model->point[j]) < RESOLUTION_BEAMS &&
                 model_share(problem, model, extra) > SPLIT_RATIO * model_share(problem, model, j);
    }
    return split;
}

/* What the best of all places gains from noise alone. */
static double chance_gain(const struct fit_problem *problem, const struct fit_model *model,
                          int extra) {
    const struct fit_point *point = &model->point[extra];
    double beams = count_beams(problem, problem->beam_width);
    double chance = is_split(problem, model, extra) ? SPLIT_GAIN : CHANCE_GAIN + log(beams);
    chance += SURE_GAIN / 2 * count_axes(point->freed & ~FREE_PLACE);
    return point_in_region(problem, point) ? chance : OUTSIDE_FACTOR * chance;
}

struct smear smear_of(const struct fit_problem *problem, const struct fit_model *model,
                      const struct paths *paths) {
    struct smear smear = {.points = paths->count, .aperture = problem->aperture};
    for (int j = 0; j < paths->count; j++) {
        smear.share[j] = smear_share(paths, j);
        smear.bearing[j] = bearing(problem, &model->point[j]);
    }
    return smear;
}

double smear_limit(const struct smear *smear, tyto_point towards, const double *powers,
                   double wavelength) {
    double sum = 0, reach = square(NEIGHBOUR_BEAMS * wavelength / smear->aperture);
    for (int j = 0; j < smear->points; j++) {
        tyto_point apart = point_minus(towards, smear->bearing[j]);
        if (point_dot(apart, apart) < reach) {
            sum += smear->share[j] * powers[j];
        }
    }
    return SMEAR_MARGIN * sum;
}

/* What a point adds to a model, averaged over the bins by its gain in them. */
struct contribution {
    double gain;
    double explained; /* the share of a bin that moves from the noise to the points */
    double power;     /* the share that it takes for itself */
    double coherence; /* with the other points */
};

/* A point that is coherent with the others can mimic the errors of their transfer functions, or
 * shift them from bin to bin. Unless it is prominent and stands apart, only its own sound counts.
 */
static double credit(const struct contribution *sum) {
    if (!(sum->explained > DIAGONAL_LOAD * sum->gain)) {
        return 0;
    }
    bool distinct = sum->explained > clamp(FAINT_RATIO * sum->power, COHERENT_SHARE * sum->gain,
                                           MODEL_ERROR * sum->gain);
    return distinct ? 1 : square(clamp(1 - sum->coherence / sum->gain, 0, 1));
}

double evidence_for(struct likelihood *likelihood, const struct fit_model *larger,
                    const struct fit_model *smaller, int extra) {
    const struct fit_problem *problem = likelihood->problem;
    double gains[FIT_MAX_BINS];
    double freedom = square(problem->microphones) - square(larger->count);
    paths_trace(&likelihood->paths, smaller);
    struct smear smear = smear_of(problem, smaller, &likelihood->paths);
    tyto_point towards = bearing(problem, &larger->point[extra]);
    struct contribution sum = {0};
    for (int bin = 0; bin < problem->bins; bin++) {
        const struct fit_levels *with = &larger->levels[bin], *without = &smaller->levels[bin];
        double gain = with->samples * (without->cost - with->cost);
        if (gain > 0 && problem->task->csm->snapshots == 0) {
            /* Student's correction: few microphones leave the number of samples uncertain. */
            gain = freedom / 2 * log1p(2 * gain / freedom);
        }
        double explained =
            (without->noise - with->noise) * (1 - (double)larger->count / problem->microphones);
        double least = smear_limit(&smear, towards, without->power, problem->bin[bin].wavelength);
        gains[bin] = gain < 0 || explained > least ? gain : 0;
        double weight = fmax(gains[bin], 0);
        sum.gain += weight;
        sum.explained += weight * explained;
        sum.power += weight * with->power[extra];
        sum.coherence += weight * (with->coherence - without->coherence);
    }
    return credit(&sum) * pooled_gain(gains, problem->bins) / chance_gain(problem, larger, extra);
}
