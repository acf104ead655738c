#include "map/fit/refine.h"

#include "base/parallel.h"
#include "dsp/linalg.h"
#include "map/fit/evidence.h"
#include "map/fit/tuning.h"

#include <string.h>

enum { MAX_STEPS = 60 };
/* Beyond the region, a point moves up to this tangent of its angle from the axis. */
#define WIDEST_TANGENT 8.

static struct bin_system *systems_create(struct arena *arena, int count, size_t size) {
    struct bin_system *systems = NEW(arena, struct bin_system, count);
    double *values = NEW(arena, double, count *size *(size + 1));
    for (int i = 0; i < count && !arena->failed; i++, values += size * (size + 1)) {
        systems[i] = (struct bin_system){.descent = values, .fisher = values + size};
    }
    return systems;
}

bool refiner_create(struct arena *arena, struct likelihood *likelihood, int bins,
                    struct refiner *refiner) {
    size_t size = (size_t)likelihood->problem->capacity * (1 + AXES);
    *refiner = (struct refiner){
        .likelihood = likelihood,
        .usual_reflection = USUAL_REFLECTION,
        .reflection_spread = 1,
        .trial = model_create(arena),
        .at_model = systems_create(arena, bins, size),
        .at_trial = systems_create(arena, bins, size),
        .reduced = systems_create(arena, bins, size),
        .moves = {.fisher = NEW(arena, double, size *size), .descent = NEW(arena, double, size)},
    };
    return !arena->failed;
}

void refiner_free(struct refiner *refiner, int count, const unsigned *axes) {
    struct unknowns *unknowns = &refiner->unknowns;
    bool ground = refiner->likelihood->problem->task->field->has_ground && count > 0;
    unknowns->count = 0;
    unknowns->moves = 0;
    for (int j = 0; j < count; j++) {
        for (enum axis axis = 0; axis < AXES; axis++) {
            if (axis == AXIS_REFLECTION ? ground : axes[j] >> axis & 1) {
                unknowns->point[unknowns->count] = j;
                unknowns->axis[unknowns->count] = axis;
                unknowns->move[unknowns->count++] = unknowns->moves;
                unknowns->moves += axis != AXIS_REFLECTION;
            }
        }
    }
    for (int a = 0; a < unknowns->count; a++) {
        if (unknowns->axis[a] == AXIS_REFLECTION) {
            unknowns->move[a] = unknowns->moves;
        }
    }
    unknowns->moves += ground;
}

double prior_precision(const struct refiner *refiner, enum axis axis) {
    const struct map_task *task = refiner->likelihood->problem->task;
    switch (axis) {
    case AXIS_X:
    case AXIS_Y:
        return refiner->crowd.weight > 0 ? refiner->crowd.weight / square(refiner->crowd.spread)
                                         : 0;
    case AXIS_INVERSE_RANGE:
        return 1 / square(task->free_range ? WIDE_SPREAD : INVERSE_RANGE_SPREAD);
    case AXIS_REFLECTION:
        return 1 / square(refiner->reflection_spread);
    default:
        return 1 / square(WIDE_SPREAD);
    }
}

/* From the prior's mean. */
static double deviation(const struct refiner *refiner, const struct fit_model *model, int point,
                        enum axis axis) {
    if (axis == AXIS_REFLECTION) {
        return model->reflection - refiner->usual_reflection;
    }
    return model->point[point].value[axis] -
           (axis <= AXIS_Y ? refiner->crowd.centre[axis] : plain_value(axis));
}

static double total_cost(const struct refiner *refiner, const struct fit_model *model) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    const struct crowd_prior *crowd = &refiner->crowd;
    double sum = 0;
    for (int bin = 0; bin < problem->bins; bin++) {
        sum += refiner->weight[bin] * model->levels[bin].cost;
    }
    for (int j = 0; j < model->count; j++) {
        for (enum axis axis = 0; axis < (j == 0 ? AXES : POINT_AXES); axis++) {
            sum += prior_precision(refiner, axis) * square(deviation(refiner, model, j, axis)) / 2;
        }
        for (int bin = 0; bin < problem->bins && crowd->held[j]; bin++) {
            double ratio = model->levels[bin].power[j] / crowd->power;
            sum += crowd->weight * (ratio - log(ratio)) / problem->bins;
        }
    }
    return sum;
}

static void score_bin(void *data, int bin, int worker) {
    struct refiner *refiner = data;
    likelihood_score(refiner->likelihood, &refiner->unknowns, bin, worker,
                     &refiner->trial.levels[bin], &refiner->at_trial[bin]);
}

static double score_trial(struct refiner *refiner) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    paths_trace(&refiner->likelihood->paths, &refiner->trial);
    parallel_for(problem->workers, problem->bins, score_bin, refiner);
    return total_cost(refiner, &refiner->trial);
}

static void swap_systems(struct refiner *refiner) {
    struct bin_system *scored = refiner->at_trial;
    refiner->at_trial = refiner->at_model;
    refiner->at_model = scored;
}

/* Returns the model's cost, and leaves its equations in `at_model`. */
static double score_model(struct refiner *refiner, const struct fit_model *model) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    for (int bin = 0; bin < problem->bins; bin++) {
        refiner->weight[bin] = model->levels[bin].samples / redundancy(problem->bins);
    }
    model_copy(problem, model, &refiner->trial);
    double cost = score_trial(refiner);
    swap_systems(refiner);
    return cost;
}

/* Damps one bin's equations and eliminates its powers, which leaves equations in the unknowns. */
static bool eliminate_powers(const struct refiner *refiner, const struct fit_model *model, int bin,
                             double damping) {
    const struct bin_system *system = &refiner->at_model[bin], *reduced = &refiner->reduced[bin];
    const struct crowd_prior *crowd = &refiner->crowd;
    const double *power = model->levels[bin].power;
    int count = model->count, size = count + refiner->unknowns.count;
    double weight = crowd->weight / (refiner->weight[bin] * refiner->likelihood->problem->bins);
    memcpy(reduced->fisher, system->fisher, sizeof(double) * size * size);
    memcpy(reduced->descent, system->descent, sizeof(double) * size);
    for (int j = 0; j < count; j++) {
        if (crowd->held[j]) {
            reduced->fisher[j * size + j] += weight / square(power[j]);
            reduced->descent[j] += weight * (1 / power[j] - 1 / crowd->power);
        }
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

static void add_bin_to_moves(struct refiner *refiner, int count, int bin) {
    const struct unknowns *unknowns = &refiner->unknowns;
    const struct bin_system *reduced = &refiner->reduced[bin];
    int size = count + unknowns->count, moves = unknowns->moves;
    double weight = refiner->weight[bin];
    for (int a = 0; a < unknowns->count; a++) {
        const double *row = reduced->fisher + (count + a) * size + count;
        int i = unknowns->move[a];
        for (int b = a; b < unknowns->count; b++) {
            int j = unknowns->move[b];
            refiner->moves.fisher[min_int(i, j) * moves + max_int(i, j)] +=
                weight * row[b] * (i == j && a != b ? 2 : 1);
        }
        refiner->moves.descent[i] += weight * reduced->descent[count + a];
    }
}

/* Sums the bins' reduced equations and the priors. */
static void gather_moves(struct refiner *refiner, const struct fit_model *model, double damping) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    const struct unknowns *unknowns = &refiner->unknowns;
    int moves = unknowns->moves;
    memset(refiner->moves.fisher, 0, sizeof(double) * moves * moves);
    memset(refiner->moves.descent, 0, sizeof(double) * moves);
    for (int bin = 0; bin < problem->bins; bin++) {
        add_bin_to_moves(refiner, model->count, bin);
    }
    for (int a = 0; a < unknowns->count; a++) {
        enum axis axis = unknowns->axis[a];
        int i = unknowns->move[a], point = unknowns->point[a];
        double precision =
            axis == AXIS_REFLECTION && point > 0 ? 0 : prior_precision(refiner, axis);
        /* Keeps in place what the data cannot move, such as y for an array along x. */
        double anchor = axis <= AXIS_Y ? 1e-4 / square(problem->beam_width) : 0;
        refiner->moves.fisher[i * moves + i] += precision * (1 + damping) + anchor;
        refiner->moves.descent[i] -= precision * deviation(refiner, model, point, axis);
    }
}

/* Shortens the step to where the equations hold, and keeps the point in front of the array. */
static void move_point(const struct fit_problem *problem, const double *step,
                       struct fit_point *point) {
    const tyto_region *region = &problem->bounds;
    double *value = point->value, inverse_range = value[AXIS_INVERSE_RANGE];
    double height = hypot(problem->task->z - problem->centre.z, problem->aperture / 2);
    double tangent =
        hypot(value[AXIS_X] - problem->centre.x, value[AXIS_Y] - problem->centre.y) / height;
    double lateral = LONGEST_MOVE * problem->beam_width *
                     (1 + (is_in_directions(problem) ? 1 : square(tangent)));
    double axial = fmin(6 * lateral / problem->aperture, 0.5 * inverse_range + 0.1);
    double shrink = fmin(1, fmin(lateral / hypot(step[AXIS_X], step[AXIS_Y]),
                                 axial / fabs(step[AXIS_INVERSE_RANGE])));
    for (int axis = 0; axis < POINT_AXES; axis++) {
        double reach = axis > AXIS_INVERSE_RANGE ? 2 + fabs(value[axis]) : INFINITY;
        value[axis] += clamp(shrink * step[axis], -reach, reach);
    }
    double reach = WIDEST_TANGENT * height;
    value[AXIS_X] = clamp(value[AXIS_X], region->x_min - reach, region->x_max + reach);
    value[AXIS_Y] = clamp(value[AXIS_Y], region->y_min - reach, region->y_max + reach);
    value[AXIS_INVERSE_RANGE] =
        clamp(value[AXIS_INVERSE_RANGE], LEAST_INVERSE_RANGE, MOST_INVERSE_RANGE);
    keep_along_array(problem, point);
    keep_in_view(problem, point);
    if (is_buried(problem, point_position(problem, point))) {
        double depth = problem->task->field->ground_y - problem->centre.y;
        value[AXIS_Y] = problem->centre.y + depth * plane_inverse_range(point);
    }
}

/* Takes the solved moves in the trial, and replaces them by what was taken. */
static void take_moves(struct refiner *refiner, const struct fit_model *model) {
    const struct unknowns *unknowns = &refiner->unknowns;
    struct fit_model *trial = &refiner->trial;
    double *move = refiner->moves.descent, step[FIT_MAX_POINTS][AXES] = {{0}};
    for (int a = 0; a < unknowns->count; a++) {
        step[unknowns->point[a]][unknowns->axis[a]] = move[unknowns->move[a]];
    }
    for (int j = 0; j < model->count; j++) {
        move_point(refiner->likelihood->problem, step[j], &trial->point[j]);
    }
    trial->reflection = clamp(model->reflection + clamp(step[0][AXIS_REFLECTION], -0.3, 0.3), 0, 1);
    for (int a = 0; a < unknowns->count; a++) {
        int j = unknowns->point[a], axis = unknowns->axis[a];
        move[unknowns->move[a]] = axis == AXIS_REFLECTION
                                      ? trial->reflection - model->reflection
                                      : trial->point[j].value[axis] - model->point[j].value[axis];
    }
}

static double stepped(double value, double step, double least) {
    return fmax(fmax(value + step, DEEPEST_CUT * value), least);
}

/* Makes the trial one step from the model. False if the equations are singular. */
static bool propose_step(struct refiner *refiner, const struct fit_model *model, double damping,
                         bool moving) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    const struct unknowns *unknowns = &refiner->unknowns;
    int count = model->count, size = count + unknowns->count, moves = unknowns->moves;
    if (!eliminate_all_powers(refiner, model, damping)) {
        return false;
    }
    model_copy(problem, model, &refiner->trial);
    if (moving) {
        gather_moves(refiner, model, damping);
        if (!eliminate(moves, moves, refiner->moves.fisher, refiner->moves.descent)) {
            return false;
        }
        back_substitute(moves, moves, refiner->moves.fisher, refiner->moves.descent);
        take_moves(refiner, model);
    }
    for (int bin = 0; bin < problem->bins; bin++) {
        struct fit_levels *levels = &refiner->trial.levels[bin];
        double *step = refiner->reduced[bin].descent;
        for (int a = 0; a < unknowns->count; a++) {
            step[count + a] = moving ? refiner->moves.descent[unknowns->move[a]] : 0;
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
    for (int j = 0; j < model->count; j++) {
        follow_surface(refiner->likelihood->problem, &model->point[j]);
    }
    double first_cost = score_model(refiner, model), cost = first_cost, damping = 1e-3;
    bool moving = false; /* a new point needs power before its position means anything */
    const struct map_task *task = refiner->likelihood->problem->task;
    for (int step = 0; step < MAX_STEPS && damping < 1e3 && !task_cancelled(task); step++) {
        double gain =
            propose_step(refiner, model, damping, moving) ? cost - score_trial(refiner) : -INFINITY;
        bool settled = moving && fabs(gain) < fmax(tolerance, share * (first_cost - cost));
        if (gain > 0) {
            model_copy(refiner->likelihood->problem, &refiner->trial, model);
            swap_systems(refiner);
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

void refine_all(struct refiner *refiner, struct fit_model *model, double tolerance) {
    unsigned axes[FIT_MAX_POINTS];
    for (int j = 0; j < model->count; j++) {
        axes[j] = model->point[j].freed;
    }
    refiner_free(refiner, model->count, axes);
    refine(refiner, model, tolerance, 0);
}

bool refiner_measure(struct refiner *refiner, const struct fit_model *model) {
    score_model(refiner, model);
    if (!eliminate_all_powers(refiner, model, 1e-9)) {
        return false;
    }
    gather_moves(refiner, model, 0);
    return true;
}
