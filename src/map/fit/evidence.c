#include "map/fit/evidence.h"

#include "map/fit/tuning.h"

#include <stdlib.h>

double redundancy(int bins) {
    return 1 + BIN_CORRELATION * (bins - 1);
}

bool is_few_waves(const struct spectra *spectra, double samples) {
    return samples < fmin(FEW_WAVES, spectra->snapshots > 0 ? spectra->snapshots / 2 : INFINITY);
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

/* What the best of all places gains from noise alone. */
static double chance_gain(const struct fit_problem *problem, const struct fit_point *extra, double nearest) {
    const tyto_region *region = &problem->task->region;
    double beams = (1 + (region->x_max - region->x_min) / problem->beam_width) *
                   (1 + (region->y_max - region->y_min) / problem->beam_width);
    double chance = nearest < T(SPLIT_BEAMS_,0.9) && (extra->traits == TRAIT_PLACE) ? SPLIT_GAIN : CHANCE_GAIN + log(beams);
    for (int axis = AXIS_NEARNESS; axis < POINT_AXES; axis++) {
        chance += extra->traits >> axis & 1 ? T(AXIS_GAIN_,2.5) : 0;
    }
    return point_in_region(problem, extra) ? chance : OUTSIDE_FACTOR * chance;
}

/* The share of a bin that the points round the extra one smear, and which it could absorb. */
static double smear_nearby(const struct fit_problem *problem, const struct fit_model *model,
                           int bin, const double *smear, const double *apart) {
    double sum = 0;
    for (int j = 0; j < model->count; j++) {
        if (apart[j] < SMEAR_REACH_BEAMS * problem->bin[bin].wavelength) {
            sum += smear[j] * model->levels[bin].power[j];
        }
    }
    return sum;
}

/* What a point adds to a model, averaged over the bins by its gain in them. */
struct contribution {
    double gain;
    double explained; /* the share of a bin that moves from the noise to the points */
    double power;     /* the share that it takes for itself */
    double coherence; /* with the other points */
};

/* A point that is coherent with the others can mimic the errors of their transfer functions, or
 * shift them from bin to bin. Unless it is prominent and stands apart, only its own sound counts. */
static double credit(const struct contribution *sum) {
    if (!(sum->explained > WEAKEST_SHARE * sum->gain)) {
        return 0;
    }
    bool distinct = sum->explained > clamp(RESOLVED_SHARE * sum->power, COHERENT_SHARE * sum->gain, PLAIN_SHARE * sum->gain);
    return distinct ? 1 : pow(clamp(1 - sum->coherence / sum->gain, 0, 1), T(CP_,2));
}

/* A tone that no other point accounts for has a source somewhere, most likely where sources are
 * expected. One sample of a room is often too little to prove that source without this prior. */
static bool is_orphan(const struct fit_problem *problem, const struct fit_model *model, int extra,
                      const struct fit_levels *without, int bin) {
    double snapshots = problem->task->spectra->snapshots;
    const double *power = model->levels[bin].power;
    bool orphan = problem->bin[bin].tonal && without->samples < TONE_SAMPLES && (snapshots == 0 || snapshots > 4 * TONE_SAMPLES) &&
                  model->point[extra].traits == TRAIT_PLACE &&
                  point_in_region(problem, &model->point[extra]);
    for (int j = 0; j < model->count && orphan; j++) {
        orphan = j == extra || power[j] < T(OF_,0.7) * power[extra] ;
    }
    return orphan;
}

double evidence_for(struct likelihood *likelihood, const struct fit_model *larger,
                    const struct fit_model *smaller, int extra) {
    const struct fit_problem *problem = likelihood->problem;
    double smear[FIT_MAX_POINTS], apart[FIT_MAX_POINTS], gains[FIT_MAX_BINS];
    double freedom = square(problem->microphones) - square(larger->count);
    paths_trace(&likelihood->paths, smaller);
    for (int j = 0; j < smaller->count; j++) {
        smear[j] = smear_share(&likelihood->paths, j);
        apart[j] = resolving_wavelength(problem, &larger->point[extra], &smaller->point[j]);
    }
    double nearest = INFINITY;
    for (int j = 0; j < larger->count; j++) {
        if (j != extra && model_share(problem, larger, extra) > T(SS_,0.1) * model_share(problem, larger, j)) nearest = fmin(nearest, beams_apart(problem, &larger->point[extra], &larger->point[j]));
    }
    struct contribution sum = {0};
    int orphan = -1;
    for (int bin = 0; bin < problem->bins; bin++) {
        const struct fit_levels *with = &larger->levels[bin], *without = &smaller->levels[bin];
        double gain = with->samples * (without->cost - with->cost);
        if (gain > 0 && problem->task->spectra->snapshots == 0) {
            /* Student's correction: few microphones leave the number of samples uncertain. */
            gain = freedom / 2 * log1p(2 * gain / freedom);
        }
        double explained =
            (without->noise - with->noise) * (1 - (double)larger->count / problem->microphones);
        double least =
            SMEAR_MARGIN * smear_nearby(problem, smaller, bin, smear, apart);
        gains[bin] = gain < 0 || explained > least ? gain : 0;
        if (is_orphan(problem, larger, extra, without, bin) && (orphan < 0 || gains[bin] > gains[orphan])) {
            orphan = bin;
        }
        double weight = fmax(gains[bin], 0);
        sum.gain += weight;
        sum.explained += weight * explained;
        sum.power += weight * with->power[extra];
        sum.coherence += weight * (with->coherence - without->coherence);
    }
    if (orphan >= 0) {
        gains[orphan] += ORPHAN_GAIN + log(problem->bins);
    }
    if (DEBUG > 1) fprintf(stderr, "  [raw %.1f expl %.4f pow %.4f coh %.2f] ", pooled_gain(gains, problem->bins)/chance_gain(problem, &larger->point[extra], nearest), sum.explained/sum.gain, sum.power/sum.gain, sum.coherence/sum.gain);
    return credit(&sum) * pooled_gain(gains, problem->bins) /
                                  chance_gain(problem, &larger->point[extra], nearest);
}
