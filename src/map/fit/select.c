#include "map/fit/select.h"

#include "map/fit/evidence.h"

/* While sources are missing, they pass for model error and mute the evidence for each other. So
 * growth goes on for this many unsupported sources, if the eigenvalues call for more. */
enum { LOOK_AHEAD = 4 };
#define TRIAL_TOLERANCE 0.05 /* log-likelihood */
#define TRIAL_SHARE 1e-3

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
    found = leaves_room(&s->likelihood, parent) ? found : min_int(found, 1);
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

struct fit_model *select_model(struct arena *arena, struct selection *s) {
    model_assess(&s->likelihood, &s->best[0]);
    int count = 0;
    for (int unsupported = 0; count < s->problem.capacity;) {
        double evidence = grow(arena, s, count);
        if (evidence < 0) {
            break;
        }
        count++;
        unsupported = evidence > 1 ? 0 : unsupported + 1;
        if (unsupported > (count <= s->problem.rank && leaves_room(&s->likelihood, &s->best[count])
                               ? LOOK_AHEAD
                               : 0)) {
            break;
        }
    }
    while (count > 0 && !survives_pruning(s, count)) {
        count--;
    }
    return &s->best[count];
}

bool selection_create(struct arena *arena, const struct fit_problem *problem,
                      const struct fit_model *ground, struct selection *s) {
    s->problem = *problem;
    s->best[0] = model_create(arena, problem);
    s->trial = model_create(arena, problem);
    if (ground) {
        s->problem.shared = 2;
        s->best[0].reflection = ground->reflection;
        s->best[0].ground_y = ground->ground_y;
    }
    return likelihood_create(arena, &s->problem, &s->likelihood) &&
           refiner_create(arena, &s->likelihood, &s->refiner) &&
           search_create(arena, &s->likelihood, s->best[0].ground_y, &s->search);
}
