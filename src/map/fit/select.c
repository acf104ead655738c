/* Chooses the number of sources: grows the model greedily, a little past what the evidence
 * supports, then prunes it back. */
#include "map/fit.h"

#include "map/fit/evidence.h"
#include "map/fit/refine.h"
#include "map/fit/search.h"

/* While sources are missing, they pass for model error and mute the evidence for each other. So
 * growth goes on for this many unsupported sources, if the eigenvalues call for more. */
enum { LOOK_AHEAD = 4 };
#define TRIAL_TOLERANCE 0.05 /* log-likelihood */
#define TRIAL_SHARE 1e-3

struct selection {
    struct fit_problem problem;
    struct likelihood likelihood;
    struct refiner refiner;
    struct search search;
    struct fit_model best[FIT_MAX_SOURCES + 1]; /* of each size so far */
    struct fit_model trial;
};

/* Refines the trial until further steps would hardly change the evidence. */
static void refine_trial(struct selection *s, const struct fit_model *parent) {
    double tolerance = TRIAL_TOLERANCE / effective_snapshots(&s->problem, parent);
    refine(&s->refiner, &s->trial, tolerance, TRIAL_SHARE);
}

static void keep_if_better(struct selection *s) {
    struct fit_model *best = &s->best[s->trial.count];
    if (best->count != s->trial.count ||
        model_cost(&s->problem, &s->trial) < model_cost(&s->problem, best)) {
        model_copy(&s->problem, &s->trial, best);
    }
}

/* Tries to extend the best model of `count` sources. Returns the evidence for the extension, or
 * a negative value if there is none. */
static double grow(struct arena *arena, struct selection *s, int count) {
    const struct fit_model *parent = &s->best[count];
    tyto_point candidates[MAX_CANDIDATES];
    int found = search_candidates(&s->search, parent, candidates);
    s->best[count + 1] = model_create(arena, &s->problem);
    double strongest = -1;
    for (int i = 0; i < found && strongest <= 1 && !arena->failed; i++) {
        model_copy(&s->problem, parent, &s->trial);
        model_add(&s->problem, &s->trial, candidates[i]);
        refine_trial(s, parent);
        double evidence = fmax(evidence_for(&s->likelihood, &s->trial, parent), 0);
        if (evidence > strongest) {
            strongest = evidence;
            model_copy(&s->problem, &s->trial, &s->best[count + 1]);
        }
    }
    return strongest;
}

static int weakest_source(const struct fit_problem *problem, const struct fit_model *model) {
    int weakest = 0;
    for (int j = 1; j < model->count; j++) {
        if (model_source_power(problem, model, j) < model_source_power(problem, model, weakest)) {
            weakest = j;
        }
    }
    return weakest;
}

/* The pair whose merger moves the least power the least far. */
static void merge_closest_pair(const struct fit_problem *problem, struct fit_model *model) {
    double power[FIT_MAX_SOURCES], least = INFINITY;
    int kept = 0, removed = 1;
    for (int i = 0; i < model->count; i++) {
        power[i] = model_source_power(problem, model, i);
        for (int j = 0; j < i; j++) {
            double distance = point_distance(model->position[i], model->position[j]);
            double moved = square(distance) * power[i] * power[j] / (power[i] + power[j]);
            if (moved < least) {
                least = moved;
                kept = j;
                removed = i;
            }
        }
    }
    model_merge(problem, model, kept, removed);
}

/* True if the best model of `count` sources beats every smaller one that can be found. */
static bool survives_pruning(struct selection *s, int count) {
    const struct fit_model *model = &s->best[count];
    for (int attempt = 0; attempt < 2 && count > 1; attempt++) {
        model_copy(&s->problem, model, &s->trial);
        if (attempt == 0) {
            model_remove(&s->problem, &s->trial, weakest_source(&s->problem, model));
        } else {
            merge_closest_pair(&s->problem, &s->trial);
        }
        refine_trial(s, model);
        keep_if_better(s);
        if (evidence_for(&s->likelihood, model, &s->trial) <= 1) {
            return false;
        }
    }
    return evidence_for(&s->likelihood, model, &s->best[count - 1]) > 1;
}

static struct fit_model *select_model(struct arena *arena, struct selection *s) {
    model_assess(&s->likelihood, &s->best[0]);
    int count = 0;
    for (int unsupported = 0; count < s->problem.capacity;) {
        double evidence = grow(arena, s, count);
        if (evidence < 0) {
            break;
        }
        count++;
        unsupported = evidence > 1 ? 0 : unsupported + 1;
        if (unsupported > (count <= s->problem.rank ? LOOK_AHEAD : 0)) {
            break;
        }
    }
    while (count > 0 && !survives_pruning(s, count)) {
        count--;
    }
    struct fit_model *model = &s->best[count];
    if (count > 0) {
        refine(&s->refiner, model, 1e-3 / effective_snapshots(&s->problem, model), 0);
    }
    return model;
}

/* A source's power at the reference over its mean power at the microphones. */
static double reference_gain(const struct sound_field *field, tyto_point source) {
    double to_reference = path_length(source, field->reference, field->mach), sum = 0;
    for (int i = 0; i < field->array.count; i++) {
        sum += square(to_reference / path_length(source, field->array.position[i], field->mach));
    }
    return field->array.count / sum;
}

static void summarise(const struct fit_problem *problem, const struct fit_model *model,
                      struct source_list *sources, struct fit_summary *summary) {
    double listed = 0, strongest_outside = 0;
    for (int j = 0; j < model->count; j++) {
        double power = model_source_power(problem, model, j);
        tyto_point position = model->position[j];
        if (in_region(&problem->task->region, position)) {
            listed += power;
            sources->source[sources->count++] = (tyto_source){
                .position = position,
                .power = power * reference_gain(problem->task->field, position),
            };
            continue;
        }
        summary->outside += power / problem->power;
        if (power > strongest_outside) {
            strongest_outside = power;
            summary->strongest_outside = position;
        }
    }
    summary->unexplained = clamp(1 - listed / problem->power, 0, 1);
    for (const struct fit_bin *bin = problem->bin; bin < problem->bin + problem->bins; bin++) {
        summary->noise += bin->weight * bin->scale * bin->noise / problem->power;
    }
}

static bool fit_in(struct arena *scratch, struct arena *results, const struct map_task *task,
                   struct source_list *sources, struct fit_summary *summary) {
    struct selection *s = NEW(scratch, struct selection, 1);
    if (!s || !problem_create(scratch, task, &s->problem)) {
        return false;
    }
    if (s->problem.bins == 0) {
        return true;
    }
    s->best[0] = model_create(scratch, &s->problem);
    s->trial = model_create(scratch, &s->problem);
    if (!likelihood_create(scratch, &s->problem, &s->likelihood) ||
        !refiner_create(scratch, &s->likelihood, &s->refiner) ||
        !search_create(scratch, &s->likelihood, &s->search)) {
        return false;
    }
    const struct fit_model *model = select_model(scratch, s);
    sources->source = NEW(results, tyto_source, model->count);
    if (scratch->failed || !sources->source) {
        return false;
    }
    summarise(&s->problem, model, sources, summary);
    return true;
}

bool fit_sources(struct arena *arena, const struct map_task *task, struct source_list *sources,
                 struct fit_summary *summary) {
    *sources = (struct source_list){0};
    *summary = (struct fit_summary){0};
    struct arena scratch = {0};
    bool done = fit_in(&scratch, arena, task, sources, summary);
    arena_release(&scratch);
    return done;
}
