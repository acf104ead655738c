#include "map/fit/refine.h"

#include "base/parallel.h"
#include "dsp/linalg.h"

#include <string.h>

enum { MAX_STEPS = 60 };
#define LONGEST_MOVE 0.4  /* beam widths in one step */
#define LONGEST_DIVE 0.2F /* of the range */
#define RANGE_SPAN 20.0   /* how many times nearer or farther than the plane a source may be */
#define DEEPEST_CUT 0.03  /* the share of a power that one step leaves at least */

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
    size_t unknowns = (size_t)problem->capacity * problem_blocks(problem);
    *refiner = (struct refiner){
        .likelihood = likelihood,
        .trial = model_create(arena, problem),
        .at_model = systems_create(arena, problem->bins, unknowns),
        .at_trial = systems_create(arena, problem->bins, unknowns),
        .reduced = systems_create(arena, problem->bins, unknowns),
        .positions = {.fisher = NEW(arena, double, unknowns *unknowns),
                      .descent = NEW(arena, double, unknowns)},
    };
    return !arena->failed;
}

static void score_bin(void *data, int bin, int worker) {
    struct refiner *refiner = data;
    likelihood_score(refiner->likelihood, bin, worker, &refiner->trial.levels[bin],
                     &refiner->at_trial[bin]);
}

/* Range is assumed to be far less alike than the rest. */
double prior_spread(const struct refiner *refiner, int axis) {
    return axis < 2 ? refiner->prior.spread : 3 * fabs(refiner->likelihood->problem->task->z);
}

double off_centre(const struct refiner *refiner, tyto_point position, int axis) {
    tyto_point offset = point_minus(position, refiner->prior.centre);
    return (axis == 0 ? offset.x : axis == 1 ? offset.y : offset.z) / prior_spread(refiner, axis);
}

double prior_cost(const struct refiner *refiner, const struct fit_model *model) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    const struct fit_prior *prior = &refiner->prior;
    double sum = 0;
    for (int j = 0; j < model->count; j++) {
        for (int axis = 0; axis < problem->axes; axis++) {
            sum += square(off_centre(refiner, model->position[j], axis)) / 2;
        }
        double power = model->levels[0].power[j];
        sum += prior->held[j] ? power / prior->power - log(power / prior->power) : 0;
    }
    return sum;
}

double refiner_cost(const struct refiner *refiner, const struct fit_model *model) {
    double weight = refiner->prior.weight;
    return model_cost(refiner->likelihood->problem, model) +
           (weight > 0 ? weight * prior_cost(refiner, model) : 0);
}

static double score_trial(struct refiner *refiner) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    paths_trace(&refiner->likelihood->paths, &refiner->trial);
    parallel_for(problem->workers, problem->bins, score_bin, refiner);
    return refiner_cost(refiner, &refiner->trial);
}

static void accept_trial(struct refiner *refiner, struct fit_model *model) {
    model_copy(refiner->likelihood->problem, &refiner->trial, model);
    struct bin_system *scored = refiner->at_trial;
    refiner->at_trial = refiner->at_model;
    refiner->at_model = scored;
}

/* Damps one bin's equations and eliminates its powers, which leaves equations in the positions. */
static bool eliminate_powers(const struct refiner *refiner, const struct fit_model *model, int bin,
                             double damping) {
    const struct bin_system *system = &refiner->at_model[bin], *reduced = &refiner->reduced[bin];
    const struct fit_prior *prior = &refiner->prior;
    const struct fit_problem *problem = refiner->likelihood->problem;
    const double *power = model->levels[bin].power;
    int count = model->count, size = problem_blocks(problem) * count;
    memcpy(reduced->fisher, system->fisher, sizeof(double) * size * size);
    memcpy(reduced->descent, system->descent, sizeof(double) * size);
    for (int j = 0; j < count; j++) {
        if (!prior->held[j]) {
            continue;
        }
        double weight = prior->weight / problem->bin[bin].weight;
        reduced->fisher[j * size + j] += weight / square(power[j]);
        reduced->descent[j] += weight * (1 / power[j] - 1 / prior->power);
    }
    for (int a = 0; a < size; a++) {
        reduced->fisher[a * size + a] *= 1 + damping;
    }
    for (int j = 0; j < count; j++) {
        /* A power that alone would step below zero is held, so that no other counts on it. */
        double *diagonal = &reduced->fisher[j * size + j];
        *diagonal = fmax(*diagonal, -reduced->descent[j] / power[j]);
    }
    return eliminate(size, count, reduced->fisher, reduced->descent);
}

static bool eliminate_all_powers(const struct refiner *refiner, const struct fit_model *model,
                                 double damping) {
    bool regular = true;
    for (int bin = 0; bin < refiner->likelihood->problem->bins && regular; bin++) {
        regular = eliminate_powers(refiner, model, bin, damping);
    }
    return regular;
}

/* Moves are the positions' unknowns and then the shared ones. `unknown` counts from after the
 * powers. */
static int move_of(int unknown, int count, int axes) {
    return unknown < axes * count ? unknown : axes * count + unknown / count - axes;
}

/* Sums the bins' reduced equations, and returns their number. */
static int gather_moves(struct refiner *refiner, const struct fit_model *model, double damping) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    int count = model->count, axes = problem->axes, size = problem_blocks(problem) * count;
    int own = axes * count, moves = own + problem->shared;
    double *fisher = refiner->positions.fisher, *move = refiner->positions.descent;
    memset(fisher, 0, sizeof(double) * moves * moves);
    memset(move, 0, sizeof(double) * moves);
    for (int bin = 0; bin < problem->bins; bin++) {
        const struct bin_system *reduced = &refiner->reduced[bin];
        double weight = problem->bin[bin].weight;
        for (int a = 0; a < size - count; a++) {
            const double *row = reduced->fisher + (count + a) * size + count;
            int i = move_of(a, count, axes), b = a;
            for (; b < own; b++) {
                fisher[i * moves + b] += weight * row[b];
            }
            for (; b < size - count; b++) {
                int j = move_of(b, count, axes);
                fisher[i * moves + j] += weight * row[b] * (i == j && a != b ? 2 : 1);
            }
            move[i] += weight * reduced->descent[count + a];
        }
    }
    for (int a = 0; a < moves; a++) {
        /* Keeps in place what the data cannot move, such as y for an array along x. */
        fisher[a * moves + a] += 1e-6 / square(a == own ? 1 : problem->beam_width);
        if (a < own && refiner->prior.weight > 0) {
            double weight = refiner->prior.weight / prior_spread(refiner, a / count);
            fisher[a * moves + a] += weight * (1 + damping) / prior_spread(refiner, a / count);
            move[a] -= weight * off_centre(refiner, model->position[a % count], a / count);
        }
    }
    return moves;
}

static void move_sources(const struct fit_problem *problem, double *move, struct fit_model *model) {
    int count = model->count;
    double longest = LONGEST_MOVE * problem->beam_width, plane = problem->task->z;
    for (int j = 0; j < count; j++) {
        tyto_point *at = &model->position[j];
        double *dx = &move[j], *dy = &move[count + j], across = hypot(*dx, *dy);
        if (problem->axes > 2) {
            double *dz = &move[2 * count + j], depth = *dz / at->z;
            across = hypot(*dx - depth * at->x, *dy - depth * at->y) * plane / at->z;
            double allowed = clamp(at->z * (1 + limited((float)depth, LONGEST_DIVE)),
                                   plane / RANGE_SPAN, plane * RANGE_SPAN) -
                             at->z;
            *dx += (allowed - *dz) * at->x / at->z;
            *dy += (allowed - *dz) * at->y / at->z;
            *dz = allowed * fmin(1, longest / across);
            at->z += *dz;
        }
        double shrink = fmin(1, longest / across);
        at->x += *dx *= shrink;
        at->y += *dy *= shrink;
    }
    double *shared = move + problem->axes * count;
    if (problem->shared > 0) {
        shared[0] =
            clamp(model->reflection + limited((float)shared[0], 0.3F), 0, 1) - model->reflection;
        model->reflection += shared[0];
    }
    if (problem->shared > 1) {
        model->ground_y += shared[1] = clamp(shared[1], -longest / 4, longest / 4);
    }
}

static double stepped(double value, double step, double least) {
    return fmax(fmax(value + step, DEEPEST_CUT * value), least);
}

/* Makes the trial one step from the model. False if the equations are singular. */
static bool propose_step(struct refiner *refiner, const struct fit_model *model, double damping,
                         bool moving) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    int count = model->count, size = problem_blocks(problem) * count;
    if (!eliminate_all_powers(refiner, model, damping)) {
        return false;
    }
    double *move = refiner->positions.descent;
    model_copy(problem, model, &refiner->trial);
    if (moving) {
        int moves = gather_moves(refiner, model, damping);
        if (!eliminate(moves, moves, refiner->positions.fisher, move)) {
            return false;
        }
        back_substitute(moves, moves, refiner->positions.fisher, move);
        move_sources(problem, move, &refiner->trial);
    }
    for (int bin = 0; bin < problem->bins; bin++) {
        struct fit_levels *levels = &refiner->trial.levels[bin];
        double *step = refiner->reduced[bin].descent;
        for (int a = count; a < size; a++) {
            step[a] = moving ? move[move_of(a - count, count, problem->axes)] : 0;
        }
        back_substitute(size, count, refiner->reduced[bin].fisher, step);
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

bool position_variances(struct refiner *refiner, const struct fit_model *model, double *variances) {
    if (!eliminate_all_powers(refiner, model, 1e-9)) {
        return false;
    }
    int moves = gather_moves(refiner, model, 0);
    double *upper = refiner->positions.fisher, *column = refiner->positions.descent;
    if (!eliminate(moves, moves, upper, column)) {
        return false;
    }
    for (int a = 0; a < refiner->likelihood->problem->axes * model->count; a++) {
        variances[a] = inverse_entry(moves, upper, a, column);
    }
    return true;
}
