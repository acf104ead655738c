#include "map/fit.h"

#include "base/beam_kernels.h"
#include "dsp/linalg.h"
#include "map/fit/directivity.h"
#include "map/fit/extent.h"
#include "map/fit/ground.h"
#include "map/fit/polish.h"

#define MOST_MISFIT 0.4   /* of the power, beyond the noise, for points to describe a band */
#define GROUND_MISFIT 0.5 /* of the misfit without it, that a ground which was found may leave */
#define BACKGROUND_MARGIN 4.0 /* standard deviations of its level */
#define USUAL_SNAPSHOTS 500.0

struct fit {
    struct selection *selection;
    struct fit_model *model;
};

static bool fit_with(struct arena *arena, const struct fit_problem *problem,
                     const struct fit_model *ground, struct fit *fit) {
    fit->selection = NEW(arena, struct selection, 1);
    if (!fit->selection || !selection_create(arena, problem, ground, fit->selection)) {
        return false;
    }
    fit->model = select_model(arena, fit->selection);
    return !arena->failed;
}

/* A ground has to explain clearly more, or as much with fewer sources. */
static bool try_ground(struct arena *arena, const struct fit_problem *problem, struct fit *fit) {
    struct fit_model ground;
    struct fit echoing;
    if (!suspect_ground(arena, fit->selection, fit->model, &ground)) {
        return !arena->failed;
    }
    if (!fit_with(arena, problem, &ground, &echoing)) {
        return false;
    }
    double before = misfit_share(problem, fit->model), after = misfit_share(problem, echoing.model);
    bool fewer = echoing.model->count < fit->model->count && after < 1.3 * before + 0.005;
    if (echoing.model->reflection > 0.15 && (fewer || after < GROUND_MISFIT * before)) {
        *fit = echoing;
    }
    return true;
}

/* Subtracting a background leaves its random error, which looks like a weak source at its place. */
static bool is_background(const struct paths *paths, const struct fit_model *model, int source) {
    const struct fit_problem *problem = paths->problem;
    const struct map_task *task = problem->task;
    int m = problem->microphones;
    double variance = 0, gain[MAX_CHANNELS];
    for (int i = 0; i < m; i++) {
        gain[i] = paths->direct.gain[source * m + i] * problem->weight[i] / m;
    }
    for (int bin = 0; bin < task->band->count; bin++) {
        double complex h[MAX_CHANNELS], response[MAX_CHANNELS];
        beam_kernels()->phasors(m, paths->direct.length + source * m, gain,
                                -task_wavelength(task, bin), h);
        multiply(AS_IS, AS_IS, m, 1, m, 1,
                 spectra_matrix(task->background, task->band->first + bin), h, 0, response);
        variance += square(task_weight(task, bin) * real_dot(h, response, m));
    }
    double own = task->spectra->snapshots, other = task->background->snapshots;
    variance *= 1 / (own > 0 ? own : USUAL_SNAPSHOTS) + 1 / (other > 0 ? other : USUAL_SNAPSHOTS);
    return model_source_power(problem, model, source) < BACKGROUND_MARGIN * sqrt(variance);
}

/* Also gives the source's power, averaged over the microphones without their weights. */
static tyto_source describe(const struct paths *paths, const struct fit_model *model, int j,
                            double *mean_power) {
    const struct fit_problem *problem = paths->problem;
    const struct sound_field *field = problem->task->field;
    int m = problem->microphones;
    double kept = 1 - smear_share(paths, j),
           to_reference =
               square(paths->scale[j] / path_length(field, model->position[j], field->reference));
    tyto_source source = {.position = model->position[j],
                          .direct_power =
                              model_source_power(problem, model, j) * to_reference / kept};
    *mean_power = 0;
    for (int b = 0; b < problem->bins; b++) {
        const struct fit_bin *bin = &problem->bin[b];
        double power = bin->weight * bin->scale * model->levels[b].power[j] / kept, energy = 0;
        for (int i = j * m; i < (j + 1) * m; i++) {
            double direct = paths->direct.gain[i],
                   echo = problem->shared > 0 ? model->reflection * paths->echo.gain[i] : 0;
            double crossed =
                echo > 0 ? 2 * direct * echo *
                               cos(2 * PI * (paths->echo.length[i] - paths->direct.length[i]) /
                                   bin->wavelength)
                         : 0;
            energy +=
                (square(direct) + square(echo) + crossed) / square(problem->weight[i - j * m]);
        }
        *mean_power += power * energy / m;
        source.power += power * to_reference *
                        (problem->shared > 0 ? echo_gain(field, model->ground_y, model->reflection,
                                                         source.position, bin->wavelength)
                                             : 1);
    }
    source.direct_power = problem->shared > 0 ? source.direct_power : NAN;
    return source;
}

static void summarise(struct fit fit, const tyto_point *uncertainty, struct source_list *sources,
                      struct fit_summary *summary) {
    const struct fit_problem *problem = &fit.selection->problem;
    const struct map_task *task = problem->task;
    const struct fit_model *model = fit.model;
    struct paths *paths = &fit.selection->likelihood.paths;
    double listed = 0, strongest_outside = 0, whole = task_mean_power(task);
    paths_trace(paths, model);
    for (int j = 0; j < model->count; j++) {
        double power = 0;
        tyto_source source = describe(paths, model, j, &power);
        source.uncertainty = uncertainty[j];
        if (task->background && is_background(paths, model, j)) {
            continue;
        }
        if (in_region(&task->region, seen_on_plane(geometry_centroid(&task->field->array),
                                                   source.position, task->z))) {
            double factor = directivity_at_reference(&fit.selection->likelihood, model, j);
            summary->directivity_db = fmax(summary->directivity_db, fabs(10 * log10(factor)));
            source.power *= factor;
            listed += power;
            sources->source[sources->count++] = source;
            continue;
        }
        summary->outside += power / whole;
        if (power > strongest_outside) {
            strongest_outside = power;
            summary->strongest_outside = source.position;
        }
    }
    summary->unexplained = clamp(1 - listed / whole, 0, 1);
    summary->misfit = misfit_share(problem, model);
    summary->reflection = problem->shared > 0 && model->count > 0 ? model->reflection : NAN;
    summary->ground_y = problem->shared > 0 ? model->ground_y : NAN;
    /* A large panel is one wave that no point matches. */
    bool one_wave = problem->rank == 1 && model->count == 0 && summary->misfit > MOST_MISFIT;
    summary->coherent = one_wave || has_coherent_sources(&fit.selection->likelihood, model);
    summary->extended =
        one_wave || (sources->count > 0 && (summary->misfit > MOST_MISFIT ||
                                            looks_extended(problem, model, summary->coherent)));
}

static bool fit_in(struct arena *scratch, struct arena *results, const struct map_task *task,
                   struct source_list *sources, struct fit_summary *summary) {
    struct fit_problem problem;
    struct fit fit;
    if (!problem_create(scratch, task, &problem)) {
        return false;
    }
    if (problem.bins == 0) {
        return true;
    }
    if (!fit_with(scratch, &problem, NULL, &fit) || !try_ground(scratch, &problem, &fit)) {
        return false;
    }
    tyto_point uncertainty[FIT_MAX_SOURCES];
    polish(scratch, fit.selection, fit.model, uncertainty);
    sources->source = NEW(results, tyto_source, fit.model->count);
    if (scratch->failed || !sources->source) {
        return false;
    }
    summarise(fit, uncertainty, sources, summary);
    return true;
}

bool fit_sources(struct arena *arena, const struct map_task *task, struct source_list *sources,
                 struct fit_summary *summary) {
    *sources = (struct source_list){0};
    *summary = (struct fit_summary){.reflection = NAN, .ground_y = NAN};
    struct arena scratch = {0};
    bool done = fit_in(&scratch, arena, task, sources, summary);
    arena_release(&scratch);
    return done;
}
