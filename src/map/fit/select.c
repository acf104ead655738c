#include "map/fit/select.h"

#include "map/fit/evidence.h"
#include "map/fit/noise.h"
#include "map/fit/tuning.h"

/* A trial is refined until a step gains less than this log-likelihood. */
#define TRIAL_TOLERANCE 0.05
/* A trial is also refined no further than to this share of its gain. */
#define TRIAL_SHARE 1e-3
/* The last refinement has this share of a trial's tolerance. */
#define FINAL_SHARE 0.1

struct selection *selection_create(struct arena *arena, const struct map_task *task) {
    struct selection *s = NEW(arena, struct selection, 1);
    if (!s || !problem_create(arena, task, &s->problem)) {
        return NULL;
    }
    s->arena = arena;
    s->model = model_create(arena);
    s->trial = model_create(arena);
    s->spare = model_create(arena);
    if (s->problem.bins > 0 && likelihood_create(arena, &s->problem, &s->likelihood) &&
        refiner_create(arena, &s->likelihood, min_int(FIT_MAX_BINS, task->csm->bins),
                       &s->refiner)) {
        search_create(arena, &s->likelihood, &s->search);
    }
    return arena->failed ? NULL : s;
}

/* So many points cover a line or a panel, which needs neither fine steps nor exact places. */
static double coarseness(const struct fit_model *model) {
    return fmax((double)model->count / FINE_POINTS, 1);
}

static double trial_tolerance(const struct fit_model *model) {
    return TRIAL_TOLERANCE * square(square(coarseness(model)));
}

/* A change at one place moves only the points near it. */
static void refine_near(struct selection *s, struct fit_model *model, struct fit_point place) {
    unsigned axes[FIT_MAX_POINTS];
    double reach = NEIGHBOUR_BEAMS / sqrt(coarseness(model));
    for (int j = 0; j < model->count; j++) {
        bool near = beams_apart(&s->problem, &place, &model->point[j]) < reach;
        axes[j] = near ? model->point[j].freed : 0;
    }
    refiner_free(&s->refiner, model->count, axes);
    refine(&s->refiner, model, trial_tolerance(model), TRIAL_SHARE);
}

/* Brings the diffuse field, all points and their free parameters in line with each other. */
static void settle(struct selection *s) {
    bool reweighed = true;
    for (int pass = 0; pass <= IDLE_ROUNDS && reweighed; pass++) {
        reweighed = weigh_microphones(s->arena, &s->likelihood, &s->model);
        fit_diffuse_field(&s->likelihood, &s->model);
        refine_all(&s->refiner, &s->model, trial_tolerance(&s->model));
    }
    if (free_parameters(&s->refiner, &s->model, -1)) {
        refine_all(&s->refiner, &s->model, trial_tolerance(&s->model));
    }
}

static double try_point(struct selection *s, struct fit_point point) {
    model_copy(&s->problem, &s->model, &s->trial);
    model_add(&s->problem, &s->trial, point);
    refine_near(s, &s->trial, point);
    return evidence_for(&s->likelihood, &s->trial, &s->model, s->model.count);
}

/* The scan did not know of the points from `scanned` on, and a coarse model is not split. */
static bool is_too_close(const struct selection *s, const struct fit_point *candidate,
                         int scanned) {
    double coarse = scanned >= FINE_POINTS ? RESOLUTION_BEAMS * sqrt(coarseness(&s->model)) : 0;
    for (int j = 0; j < s->model.count; j++) {
        double least = j < scanned ? coarse : fmax(2 * RESOLUTION_BEAMS, coarse);
        if (beams_apart(&s->problem, candidate, &s->model.point[j]) < least) {
            return true;
        }
    }
    return false;
}

struct growth {
    int inside, outside; /* points added */
    double spare;        /* the evidence for the best point in the region that was not */
};

/* Adds the candidates of one scan that the data support. The best other try is left in `spare`. */
static struct growth grow(struct selection *s, enum search_kind kind) {
    struct fit_point candidates[MAX_CANDIDATES];
    int found = search_candidates(&s->search, &s->model, kind, candidates),
        scanned = s->model.count;
    struct growth growth = {0};
    int tries_left[2] = {MOST_FAILURES - 1, MOST_FAILURES};
    for (int i = 0; i < found && s->model.count < s->problem.capacity; i++) {
        int *tries = &tries_left[point_in_region(&s->problem, &candidates[i])];
        if (*tries == 0 || is_too_close(s, &candidates[i], scanned)) {
            continue;
        }
        double evidence = try_point(s, candidates[i]);
        bool inside = point_in_region(&s->problem, &s->trial.point[s->model.count]);
        if (evidence > 1) {
            model_copy(&s->problem, &s->trial, &s->model);
            growth.inside += inside;
            growth.outside += !inside;
            continue;
        }
        --*tries;
        if (inside && evidence > growth.spare) {
            growth.spare = evidence;
            model_copy(&s->problem, &s->trial, &s->spare);
        }
    }
    return growth;
}

/* The point whose own beam gains least from it. */
static int weakest_point(struct selection *s) {
    const struct fit_model *model = &s->model;
    double gains[FIT_MAX_POINTS][FIT_MAX_BINS], expected[FIT_MAX_POINTS], least = INFINITY;
    paths_trace(&s->likelihood.paths, model);
    for (int bin = 0; bin < s->problem.bins; bin++) {
        const struct fit_levels *levels = &model->levels[bin];
        likelihood_excess(&s->likelihood, bin, 0, levels, expected,
                          problem_scratch(&s->problem, 0));
        for (int j = 0; j < model->count; j++) {
            gains[j][bin] = levels->samples * own_gain(levels->power[j], expected[j]);
        }
    }
    int weakest = 0;
    for (int j = 0; j < model->count; j++) {
        double gain = pooled_gain(gains[j], s->problem.bins);
        if (gain < least) {
            least = gain;
            weakest = j;
        }
    }
    return weakest;
}

/* The pair whose merger moves the least power the least far. */
static void closest_pair(const struct selection *s, int pair[2]) {
    double share[FIT_MAX_POINTS], least = INFINITY;
    for (int i = 0; i < s->model.count; i++) {
        share[i] = model_share(&s->problem, &s->model, i);
        for (int j = 0; j < i; j++) {
            double apart = beams_apart(&s->problem, &s->model.point[i], &s->model.point[j]);
            double moved = square(apart) * share[i] * share[j] / (share[i] + share[j]);
            if (moved < least) {
                least = moved;
                pair[0] = share[i] > share[j] ? i : j;
                pair[1] = share[i] > share[j] ? j : i;
            }
        }
    }
}

/* Takes the trial, which lacks one point of the model, unless the data need that point. */
static bool accept_smaller(struct selection *s, int lacking) {
    if (evidence_for(&s->likelihood, &s->model, &s->trial, lacking) > 1) {
        return false;
    }
    model_copy(&s->problem, &s->trial, &s->model);
    return true;
}

static bool drop_weakest(struct selection *s) {
    int weakest = weakest_point(s);
    model_copy(&s->problem, &s->model, &s->trial);
    model_remove(&s->problem, &s->trial, weakest);
    refine_near(s, &s->trial, s->model.point[weakest]);
    return accept_smaller(s, weakest);
}

static bool merge_closest(struct selection *s) {
    int pair[2] = {0, 1};
    closest_pair(s, pair);
    if (beams_apart(&s->problem, &s->model.point[pair[0]], &s->model.point[pair[1]]) >
        NEIGHBOUR_BEAMS) {
        return false;
    }
    model_copy(&s->problem, &s->model, &s->trial);
    int merged = model_merge(&s->problem, &s->trial, pair[0], pair[1]);
    refine_near(s, &s->trial, s->trial.point[merged]);
    if (free_parameters(&s->refiner, &s->trial, merged)) {
        refine_near(s, &s->trial, s->trial.point[merged]);
    }
    return accept_smaller(s, pair[1]);
}

/* From the points themselves, as if there were one more nearby. The prior on the powers shares them
 * out between close points; it would only lift a weak one that stands alone. */
static struct crowd_prior crowd_prior(const struct selection *s) {
    const struct fit_model *model = &s->model;
    struct crowd_prior prior = {0};
    double squares = square(RESOLUTION_BEAMS * s->problem.beam_width);
    for (int j = 0; j < model->count; j++) {
        prior.centre[0] += model->point[j].value[AXIS_X] / model->count;
        prior.centre[1] += model->point[j].value[AXIS_Y] / model->count;
        prior.power += model_share(&s->problem, model, j) / model->count;
    }
    for (int j = 0; j < model->count; j++) {
        squares += (square(model->point[j].value[AXIS_X] - prior.centre[0]) +
                    square(model->point[j].value[AXIS_Y] - prior.centre[1])) /
                   2;
        for (int other = 0; other < model->count; other++) {
            prior.held[j] |= other != j && beams_apart(&s->problem, &model->point[j],
                                                       &model->point[other]) < RESOLUTION_BEAMS;
        }
        if (prior.held[j]) {
            prior.weight = PRIOR_SAMPLES;
        }
    }
    prior.spread = 1.15 * sqrt(squares / (model->count + 1));
    return prior;
}

/* The geometric mean over the bins. */
static double noise_ratio(const struct fit_problem *problem, const struct fit_model *a,
                          const struct fit_model *b) {
    double sum = 0;
    for (int bin = 0; bin < problem->bins; bin++) {
        sum += log(a->levels[bin].noise / b->levels[bin].noise);
    }
    return exp(sum / problem->bins);
}

/* The free parameters of close points can each be uncertain, and yet be needed together. */
static void polish(struct selection *s) {
    s->refiner.crowd = crowd_prior(s);
    refine_all(&s->refiner, &s->model, FINAL_SHARE * trial_tolerance(&s->model));
    measure_variances(s->arena, &s->refiner, &s->model, s->variance);
    model_copy(&s->problem, &s->model, &s->trial);
    if (!s->arena->failed && fix_parameters(&s->problem, s->variance, &s->trial)) {
        refine_all(&s->refiner, &s->trial, FINAL_SHARE * trial_tolerance(&s->trial));
        if (noise_ratio(&s->problem, &s->trial, &s->model) < NEEDED_PARAMETER_RATIO) {
            model_copy(&s->problem, &s->trial, &s->model);
            measure_variances(s->arena, &s->refiner, &s->model, s->variance);
        }
    }
    s->refiner.crowd = (struct crowd_prior){0};
}

void select_points(struct selection *s) {
    settle(s);
    /* The strongest sources show in any bins. */
    if (s->model.count == 0 && s->problem.bins > PREVIEW_BINS &&
        grow(s, SEARCH_PREVIEW).inside > 0) {
        settle(s);
    }
    while (has_coarse_search(&s->search) && !s->arena->failed && !task_cancelled(s->problem.task) &&
           grow(s, SEARCH_COARSE).inside > 0) {
        settle(s);
    }
    /* A room has no end of echoes, so rounds that find only those are counted too. */
    for (int unsupported = 0, aside = 0;
         aside < IDLE_ROUNDS && s->model.count < s->problem.capacity && !s->arena->failed;) {
        if (task_cancelled(s->problem.task)) {
            return;
        }
        struct growth growth = grow(s, SEARCH_WHOLE);
        aside = growth.inside == 0 && growth.outside > 0 ? aside + 1 : 0;
        unsupported = growth.inside + growth.outside > 0 ? 0 : unsupported + 1;
        if (unsupported > 0) {
            /* While points are missing, they pass for error and mute the evidence for each other.
             */
            if (unsupported > IDLE_ROUNDS || growth.spare < PROMISING_EVIDENCE) {
                break;
            }
            model_copy(&s->problem, &s->spare, &s->model);
        }
        settle(s);
    }
    while (s->model.count > 0 && (drop_weakest(s) || (s->model.count > 1 && merge_closest(s)))) {
    }
    polish(s);
}
