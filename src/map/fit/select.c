#include "map/fit/select.h"

#include "map/fit/evidence.h"
#include "map/fit/noise.h"
#include "map/fit/tuning.h"

#define TRIAL_TOLERANCE 0.05 /* log-likelihood */
#define TRIAL_SHARE 1e-3
#define FINAL_TOLERANCE 5e-3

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
        refiner_create(arena, &s->likelihood, min_int(FIT_MAX_BINS, task->spectra->bins),
                       &s->refiner)) {
        search_create(arena, &s->likelihood, &s->search);
    }
    return arena->failed ? NULL : s;
}

/* A change at one place moves only the points near it. */
static void refine_near(struct selection *s, struct fit_model *model, struct fit_point place) {
    unsigned axes[FIT_MAX_POINTS];
    for (int j = 0; j < model->count; j++) {
        bool near = beams_apart(&s->problem, &place, &model->point[j]) < NEIGHBOUR_BEAMS;
        axes[j] = near ? model->point[j].traits : 0;
    }
    refiner_free(&s->refiner, model->count, axes);
    refine(&s->refiner, model, TRIAL_TOLERANCE, TRIAL_SHARE);
}

/* Brings the diffuse field, all points and their traits in line with each other. */
static void settle(struct selection *s) {
    bool reweighed = true;
    for (int pass = 0; pass < T(PASSES_,3) && reweighed; pass++) {
        reweighed = weigh_microphones(s->arena, &s->likelihood, &s->model);
        fit_diffuse_field(&s->likelihood, &s->model);
        if (DEBUG > 1) fprintf(stderr, "settle rw %d diffuse %.2f\n", reweighed, s->problem.bin[0].diffuse);
        refine_all(&s->refiner, &s->model, TRIAL_TOLERANCE);
    }
    if (gain_traits(&s->refiner, &s->model, -1)) {
        refine_all(&s->refiner, &s->model, TRIAL_TOLERANCE);
    }
}

static double try_point(struct selection *s, struct fit_point point) {
    model_copy(&s->problem, &s->model, &s->trial);
    model_add(&s->problem, &s->trial, point);
    refine_near(s, &s->trial, point);
    double e = evidence_for(&s->likelihood, &s->trial, &s->model, s->model.count);
    DEBUG_POINT("try", &s->trial, s->model.count, e);
    return e;
}

/* Adds the candidates that the data support, and counts them. If there is none, it leaves the best
 * try in `spare`. */
static int grow(struct selection *s) {
    struct fit_point candidates[MAX_CANDIDATES];
    int found = search_candidates(&s->search, &s->model, candidates), before = s->model.count;
    double best = -1;
    s->spare.count = 0;
    for (int i = 0, failures = 0;
         i < found && failures < MOST_FAILURES && s->model.count < s->problem.capacity; i++) {
        bool stale = false; /* the scan did not know of the points added since */
        for (int j = before; j < s->model.count; j++) {
            stale |= beams_apart(&s->problem, &candidates[i], &s->model.point[j]) < STALE_BEAMS;
        }
        for (int j = 0; j < before && before >= FINE_POINTS; j++) {
            stale |= beams_apart(&s->problem, &candidates[i], &s->model.point[j]) < T(COARSE_,0.7);
        }
        if (stale) {
            continue;
        }
        double evidence = try_point(s, candidates[i]);
        if (evidence > 1) {
            model_copy(&s->problem, &s->trial, &s->model);
            int added = s->model.count - 1;
            if (T(EARLY_,0) && gain_traits(&s->refiner, &s->model, added)) {
                refine_near(s, &s->model, s->model.point[added]);
            }
            continue;
        }
        failures += s->model.count > before ? T(FW_,1) : 1;
        if (evidence > best) {
            best = evidence;
            model_copy(&s->problem, &s->trial, &s->spare);
        }
    }
    s->spare.count = best > PROMISING_EVIDENCE ? s->spare.count : 0;
    return s->model.count - before;
}

/* The point whose own beam gains least from it. */
static int weakest_point(struct selection *s) {
    const struct fit_model *model = &s->model;
    double gains[FIT_MAX_POINTS][FIT_MAX_BINS], expected[FIT_MAX_POINTS], least = INFINITY;
    paths_trace(&s->likelihood.paths, model);
    for (int bin = 0; bin < s->problem.bins; bin++) {
        const struct fit_levels *levels = &model->levels[bin];
        likelihood_excess(&s->likelihood, bin, 0, levels, expected, problem_scratch(&s->problem, 0));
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
    double e = evidence_for(&s->likelihood, &s->model, &s->trial, lacking);
    DEBUG_POINT("prune", &s->model, lacking, e);
    if (e > 1) {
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
    if (gain_traits(&s->refiner, &s->trial, merged)) {
        refine_near(s, &s->trial, s->trial.point[merged]);
    }
    return accept_smaller(s, pair[1]);
}

/* From the points themselves, as if there were two more nearby. The prior on the powers shares them
 * out between close points; it would only lift a weak one that stands alone. */
static struct crowd_prior crowd_prior(const struct selection *s) {
    const struct fit_model *model = &s->model;
    struct crowd_prior prior = {0};
    double squares = 2 * square(CROWD_BEAMS * s->problem.beam_width);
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
                                                       &model->point[other]) < CROWD_BEAMS * 1.5;
        }
        prior.weight = prior.held[j] ? CROWD_WEIGHT : prior.weight;
    }
    prior.spread = 1.15 * sqrt(squares / (model->count + 1));
    return prior;
}

static void polish(struct selection *s) {
    s->refiner.crowd = crowd_prior(s);
    refine_all(&s->refiner, &s->model, FINAL_TOLERANCE);
    measure_variances(s->arena, &s->refiner, &s->model, s->variance);
    if (!s->arena->failed && drop_traits(&s->problem, s->variance, &s->model)) {
        refine_all(&s->refiner, &s->model, FINAL_TOLERANCE);
        measure_variances(s->arena, &s->refiner, &s->model, s->variance);
    }
    s->refiner.crowd = (struct crowd_prior){0};
}

void select_points(struct selection *s) {
    settle(s);
    /* While points are missing, they pass for error and mute the evidence for each other. */
    for (int unsupported = 0; s->model.count < s->problem.capacity && !s->arena->failed;) {
        if (grow(s) > 0) {
            unsupported = 0;
        } else if (s->spare.count > 0 && unsupported++ < LOOK_AHEAD) {
            model_copy(&s->problem, &s->spare, &s->model);
        } else {
            break;
        }
        settle(s);
    }
    while (s->model.count > 0 && (drop_weakest(s) || (s->model.count > 1 && merge_closest(s)))) {
    }
    polish(s);
}
