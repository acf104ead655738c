#include "map/fit/polish.h"

#include "map/fit/evidence.h"
#include "map/fit/unmix.h"

#include <string.h>

#define DEVIATIONS_95 1.96
/* Of the whole misfit, that a position is charged with at least. It allows for a second source that
 * hides in the first. */
#define LEAST_CHARGE 2.0
#define CLOSE_BEAMS 0.6
#define PRIOR_BEAMS 0.4
#define PRIOR_WIDENING 1.15
/* A hidden source's eigenvalue, over the power of all transfer errors and over that of one
 * source's: */
#define LARGEST_HIDDEN 5.0
#define SMALLEST_HIDDEN 0.02
#define LEAST_SCATTER 1e-9
enum { MOST_HIDDEN = 5, MOST_WITH_HIDDEN = 16 };

/* Each source's 1 / K, averaged over the bins by its power in them. Returns the mean. */
static double measure_scatter(struct selection *s, const struct fit_model *model, double *scatter) {
    const struct fit_problem *problem = &s->problem;
    double stated = problem->task->spectra->snapshots,
           least = stated > 0 ? 1 / stated : LEAST_SCATTER, mean = 0;
    double weight[FIT_MAX_SOURCES] = {0}, own[FIT_MAX_SOURCES];
    memset(scatter, 0, model->count * sizeof *scatter);
    paths_trace(&s->likelihood.paths, model);
    for (int bin = 0; bin < problem->bins; bin++) {
        likelihood_scatter(&s->likelihood, bin, 0, &model->levels[bin], own);
        for (int j = 0; j < model->count; j++) {
            weight[j] += model->levels[bin].power[j];
            scatter[j] += model->levels[bin].power[j] * own[j];
        }
    }
    for (int j = 0; j < model->count; j++) {
        scatter[j] = fmax(scatter[j] / weight[j], least);
        mean += scatter[j] / model->count;
    }
    return mean;
}

/* From the sources themselves, as if there were two more nearby. */
static struct fit_prior choose_prior(const struct fit_problem *problem,
                                     const struct fit_model *model, double scatter) {
    struct fit_prior prior = {.weight = scatter};
    double squares = 2 * square(PRIOR_BEAMS * problem->beam_width), power = 0;
    for (int j = 0; j < model->count; j++) {
        prior.centre =
            point_plus(prior.centre, point_scaled(model->position[j], 1.0 / model->count));
        power += model->levels[0].power[j];
    }
    for (int j = 0; j < model->count; j++) {
        squares += square(point_distance(model->position[j], prior.centre)) / 2;
    }
    prior.spread = PRIOR_WIDENING * sqrt(squares / (model->count + 1));
    prior.power = power / model->count;
    return prior;
}

/* A source that lies too near another to be told from it by its place still has transfer errors of
 * its own, and with them an eigenvalue. That is of the size of the other sources' errors, which
 * tells it from a stray sound and from the smear of short blocks. */
static bool hides_a_source(struct selection *s, const struct fit_model *model) {
    const struct fit_problem *problem = &s->problem;
    const struct fit_bin *bin = problem->bin;
    if (problem->bins > 1 || model->count >= bin->rank || bin->rank > model->count + MOST_HIDDEN ||
        bin->rank > min_int(MOST_WITH_HIDDEN, problem->microphones / 4)) {
        return false;
    }
    double errors = (model->levels[0].noise - bin->noise) * (problem->microphones - model->count);
    for (int i = model->count; i < bin->rank; i++) {
        errors -= bin->excess[i];
    }
    double next = bin->excess[model->count],
           smear = smear_power(&s->likelihood, model) / problem->power * problem->microphones;
    return next > SMEAR_MARGIN * smear && next < LARGEST_HIDDEN * errors &&
           next > SMALLEST_HIDDEN * errors / model->count;
}

/* The prior on the powers shares them out between close sources. It would only lift a weak one that
 * stands alone. The next source to be added counts as close. */
static void hold_close_sources(struct selection *s, const struct fit_model *model) {
    for (int j = 0; j < min_int(model->count + 1, FIT_MAX_SOURCES) && s->problem.bins == 1; j++) {
        bool *held = &s->refiner.prior.held[j];
        *held = j == model->count;
        for (int other = 0; other < model->count && !*held; other++) {
            *held = other != j && point_distance(model->position[j], model->position[other]) <
                                      CLOSE_BEAMS * s->problem.beam_width;
        }
    }
}

static void try_source(struct selection *s, const struct fit_model *parent, int donor,
                       tyto_point place, struct fit_model *best) {
    model_copy(&s->problem, parent, &s->trial);
    model_add(&s->problem, &s->trial, place);
    double *power = s->trial.levels[0].power;
    power[donor] -= power[parent->count] = fmin(power[donor] / 2, s->refiner.prior.power / 2);
    refine(&s->refiner, &s->trial, 0.02 * s->refiner.prior.weight, 0);
    if (best->count != s->trial.count ||
        refiner_cost(&s->refiner, &s->trial) < refiner_cost(&s->refiner, best)) {
        model_copy(&s->problem, &s->trial, best);
    }
}

static void add_hidden_source(struct selection *s, struct fit_model *model,
                              struct fit_model *best) {
    tyto_point candidates[MAX_CANDIDATES];
    int found = min_int(search_candidates(&s->search, model, candidates), 1), strongest = 0;
    const double *power = model->levels[0].power;
    for (int j = 1; j < model->count; j++) {
        strongest = power[j] > power[strongest] ? j : strongest;
    }
    s->refiner.prior.power *= model->count / (model->count + 1.0);
    tyto_point beside = {0.05 * s->problem.beam_width, 0.03 * s->problem.beam_width, 0};
    try_source(s, model, strongest, point_plus(model->position[strongest], beside), best);
    for (int i = 0; i < found; i++) {
        int nearest = 0;
        for (int j = 1; j < model->count; j++) {
            nearest = point_distance(model->position[j], candidates[i]) <
                              point_distance(model->position[nearest], candidates[i])
                          ? j
                          : nearest;
        }
        try_source(s, model, nearest, candidates[i], best);
    }
    model_copy(&s->problem, best, model);
}

/* Those of one snapshot, times the scatter of each source. */
static bool scatter_variances(struct selection *s, const struct fit_model *model,
                              double *variances) {
    double scatter[FIT_MAX_SOURCES], mean = measure_scatter(s, model, scatter);
    double least = LEAST_CHARGE / effective_snapshots(&s->problem, model);
    bool bounded = position_variances(&s->refiner, model, variances);
    for (int i = 0; bounded && i < s->problem.axes * model->count; i++) {
        variances[i] *= fmax((scatter[i % model->count] + mean) / 2, least);
    }
    return bounded;
}

void polish(struct arena *arena, struct selection *s, struct fit_model *model,
            tyto_point *uncertainty) {
    double scatter[FIT_MAX_SOURCES], variances[3 * FIT_MAX_SOURCES];
    struct fit_model spare = model_create(arena, &s->problem);
    if (model->count == 0 || arena->failed) {
        return;
    }
    s->refiner.prior = choose_prior(&s->problem, model, measure_scatter(s, model, scatter));
    hold_close_sources(s, model);
    while (hides_a_source(s, model)) {
        add_hidden_source(s, model, &spare);
        hold_close_sources(s, model);
    }
    refine(&s->refiner, model, 1e-3 / effective_snapshots(&s->problem, model), 0);
    bool bounded = scatter_variances(s, model, variances);
    double unmixed[3 * FIT_MAX_SOURCES];
    if (unmix(arena, &s->refiner, model, unmixed)) {
        /* Its own curvature is too hopeful for close sources, and the first fit's too wary. */
        for (int i = 0; bounded && i < s->problem.axes * model->count; i++) {
            variances[i] = sqrt(variances[i] * unmixed[i]);
        }
    }
    for (int j = 0, n = model->count; j < n; j++) {
        tyto_point deviation = {NAN, NAN, NAN};
        if (bounded) {
            deviation = (tyto_point){sqrt(variances[j]), sqrt(variances[n + j]),
                                     s->problem.axes > 2 ? sqrt(variances[2 * n + j]) : NAN};
        }
        uncertainty[j] = point_scaled(deviation, DEVIATIONS_95);
    }
}
