#include "map/fit/refine.h"

#include "base/parallel.h"
#include "dsp/linalg.h"

#include <string.h>

enum { MAX_STEPS = 60 };
#define LONGEST_MOVE 0.4 /* beam widths in one step */
#define DEEPEST_CUT 0.03 /* the share of a power that one step leaves at least */

static struct bin_system *systems_create(struct arena *arena, int count, size_t unknowns) {
    struct bin_system *systems = NEW(arena, struct bin_system, count);
    double *values = NEW(arena, double, count *unknowns *(unknowns + 1));
    for (int i = 0; i < count && !arena->failed; i++, values += unknowns * (unknowns + 1)) {
        systems[i] = (struct bin_system){.descent = values, .fisher = values + unknowns};
    }
    return systems;
}

bool refiner_create(struct arena *arena, struct likelihood *likelihood, struct refiner *refiner) {
    const struct fit_problem *problem = likelihood->problem;
    size_t capacity = problem->capacity;
    *refiner = (struct refiner){
        .likelihood = likelihood,
        .trial = model_create(arena, problem),
        .at_model = systems_create(arena, problem->bins, 3 * capacity),
        .at_trial = systems_create(arena, problem->bins, 3 * capacity),
        .reduced = systems_create(arena, problem->bins, 3 * capacity),
        .positions = {.fisher = NEW(arena, double, 4 * capacity * capacity),
                      .descent = NEW(arena, double, 2 * capacity)},
    };
    return !arena->failed;
}

static void score_bin(void *data, int bin, int worker) {
    struct refiner *refiner = data;
    likelihood_score(refiner->likelihood, bin, worker, &refiner->trial.levels[bin],
                     &refiner->at_trial[bin]);
}

static double score_trial(struct refiner *refiner) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    likelihood_place(refiner->likelihood, &refiner->trial);
    parallel_for(problem->workers, problem->bins, score_bin, refiner);
    return model_cost(problem, &refiner->trial);
}

static void accept_trial(struct refiner *refiner, struct fit_model *model) {
    model_copy(refiner->likelihood->problem, &refiner->trial, model);
    struct bin_system *scored = refiner->at_trial;
    refiner->at_trial = refiner->at_model;
    refiner->at_model = scored;
}

/* Damps one bin's equations and eliminates its powers, which leaves equations in the positions. */
static bool eliminate_powers(const struct bin_system *system, const struct fit_levels *levels,
                             int count, double damping, struct bin_system *reduced) {
    int size = 3 * count;
    memcpy(reduced->fisher, system->fisher, sizeof(double) * size * size);
    memcpy(reduced->descent, system->descent, sizeof(double) * size);
    for (int a = 0; a < size; a++) {
        reduced->fisher[a * size + a] *= 1 + damping;
    }
    for (int j = 0; j < count; j++) {
        /* A power that alone would step below zero is held, so that no other counts on it. */
        double *diagonal = &reduced->fisher[j * size + j];
        *diagonal = fmax(*diagonal, -reduced->descent[j] / levels->power[j]);
    }
    return eliminate(size, count, reduced->fisher, reduced->descent);
}

static bool solve_moves(struct refiner *refiner, int count) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    int size = 3 * count, moves = 2 * count;
    double *fisher = refiner->positions.fisher, *move = refiner->positions.descent;
    memset(fisher, 0, sizeof(double) * moves * moves);
    for (int bin = 0; bin < problem->bins; bin++) {
        const struct bin_system *reduced = &refiner->reduced[bin];
        double weight = problem->bin[bin].weight;
        for (int a = 0; a < moves; a++) {
            for (int b = a; b < moves; b++) {
                fisher[a * moves + b] += weight * reduced->fisher[(count + a) * size + count + b];
            }
            move[a] += weight * reduced->descent[count + a];
        }
    }
    for (int a = 0; a < moves; a++) {
        /* Keeps in place what the data cannot move, such as y for an array along x. */
        fisher[a * moves + a] += 1e-6 / square(problem->beam_width);
    }
    if (!eliminate(moves, moves, fisher, move)) {
        return false;
    }
    back_substitute(moves, moves, fisher, move);
    return true;
}

static void move_sources(const struct fit_problem *problem, double *move, struct fit_model *model) {
    for (int j = 0; j < model->count; j++) {
        double *dx = &move[j], *dy = &move[model->count + j];
        double shrink = fmin(1, LONGEST_MOVE * problem->beam_width / hypot(*dx, *dy));
        *dx *= shrink;
        *dy *= shrink;
        model->position[j].x += *dx;
        model->position[j].y += *dy;
    }
}

static double stepped(double value, double step, double least) {
    return fmax(fmax(value + step, DEEPEST_CUT * value), least);
}

/* Makes the trial one step from the model. False if the equations are singular. */
static bool propose_step(struct refiner *refiner, const struct fit_model *model, double damping,
                         bool moving) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    int count = model->count;
    for (int bin = 0; bin < problem->bins; bin++) {
        if (!eliminate_powers(&refiner->at_model[bin], &model->levels[bin], count, damping,
                              &refiner->reduced[bin])) {
            return false;
        }
    }
    double *move = refiner->positions.descent;
    memset(move, 0, sizeof(double) * 2 * count);
    model_copy(problem, model, &refiner->trial);
    if (moving) {
        if (!solve_moves(refiner, count)) {
            return false;
        }
        move_sources(problem, move, &refiner->trial);
    }
    for (int bin = 0; bin < problem->bins; bin++) {
        struct fit_levels *levels = &refiner->trial.levels[bin];
        double *step = refiner->reduced[bin].descent;
        memcpy(step + count, move, sizeof(double) * 2 * count);
        back_substitute(3 * count, count, refiner->reduced[bin].fisher, step);
        for (int j = 0; j < count; j++) {
            levels->power[j] = stepped(levels->power[j], step[j], LEAST_POWER);
        }
        levels->noise = stepped(levels->noise, refiner->at_model[bin].noise_step / (1 + damping),
                                DIAGONAL_LOAD / 2);
    }
    return true;
}

void refine(struct refiner *refiner, struct fit_model *model, double tolerance, double share) {
    model_copy(refiner->likelihood->problem, model, &refiner->trial);
    double first_cost = score_trial(refiner), cost = first_cost, damping = 1e-3;
    accept_trial(refiner, model);
    bool moving = false; /* a new source needs power before its position means anything */
    for (int step = 0; step < MAX_STEPS && damping < 1e3; step++) {
        double gain =
            propose_step(refiner, model, damping, moving) ? cost - score_trial(refiner) : -INFINITY;
        bool settled = moving && fabs(gain) < fmax(tolerance, share * (first_cost - cost));
        if (gain > 0) {
            accept_trial(refiner, model);
            cost -= gain;
            damping = fmax(damping / 5, 1e-8);
        } else {
            damping = fmax(damping * 10, 1e-5);
        }
        moving |= gain > -tolerance;
        if (settled) {
            break;
        }
    }
    model_assess(refiner->likelihood, model);
}
