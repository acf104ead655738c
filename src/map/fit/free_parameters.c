#include "map/fit/free_parameters.h"

#include "dsp/linalg.h"
#include "map/fit/evidence.h"
#include "map/fit/tuning.h"

#include <string.h>

static const unsigned FREE_KINDS[] = {FREE_DEPTH, FREE_DIPOLE, FREE_BEAMING};

/* Of a free parameter's chi-square. */
static double threshold(unsigned parameter) {
    return 2 * SURE_GAIN + 3 * (count_axes(parameter) - 1);
}

/* Free parameters mean nothing for a point in a crowd, or for a faint one that is not listed. */
static bool is_distinct(const struct fit_problem *problem, const struct fit_model *model,
                        int point) {
    if (!point_in_region(problem, &model->point[point])) {
        return model_share(problem, model, point) > MODEL_ERROR;
    }
    double reach = model->count >= FINE_POINTS ? NEIGHBOUR_BEAMS : CLUSTER_BEAMS;
    int neighbours = 0;
    for (int j = 0; j < model->count; j++) {
        neighbours +=
            j != point && beams_apart(problem, &model->point[point], &model->point[j]) < reach;
    }
    return neighbours < 2;
}

/* Rao's score test. It ignores that neighbours could give way, so it is wary in a crowd. */
bool free_parameters(struct refiner *refiner, struct fit_model *model, int point) {
    const struct unknowns *unknowns = &refiner->unknowns;
    const struct fit_problem *problem = refiner->likelihood->problem;
    unsigned lacking[FIT_MAX_POINTS];
    for (int j = 0; j < model->count; j++) {
        bool tested = point < 0 ? is_distinct(problem, model, j) : point == j;
        lacking[j] = tested ? ~model->point[j].freed & visible_axes(problem) : 0;
    }
    refiner_free(refiner, model->count, lacking);
    if (!refiner_measure(refiner, model)) {
        return false;
    }
    bool gained = false;
    for (int t = 0; t < COUNT_OF(FREE_KINDS); t++) {
        double chi_square[FIT_MAX_POINTS] = {0};
        for (int a = 0; a < unknowns->count; a++) {
            int i = unknowns->move[a];
            if (FREE_KINDS[t] >> unknowns->axis[a] & 1) {
                chi_square[unknowns->point[a]] += square(refiner->moves.descent[i]) /
                                                  refiner->moves.fisher[i * unknowns->moves + i];
            }
        }
        for (int j = 0; j < model->count; j++) {
            if (chi_square[j] > threshold(FREE_KINDS[t])) {
                model->point[j].freed |= FREE_KINDS[t];
                gained = true;
            }
        }
    }
    return gained;
}

/* Each microphone's part of each move's descent, summed over the bins: [M][moves]. */
static double *microphone_descents(struct arena *arena, struct refiner *refiner,
                                   const struct fit_model *model) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    const struct unknowns *unknowns = &refiner->unknowns;
    int m = problem->microphones;
    double *sum = NEW(arena, double, m * unknowns->moves),
           *parts = NEW(arena, double, m * unknowns->count);
    for (int bin = 0; bin < problem->bins && !arena->failed; bin++) {
        likelihood_split_descent(refiner->likelihood, unknowns, bin, 0, &model->levels[bin], parts);
        for (int a = 0; a < unknowns->count; a++) {
            for (int i = 0; i < m; i++) {
                sum[i * unknowns->moves + unknowns->move[a]] +=
                    refiner->weight[bin] * parts[a * m + i];
            }
        }
    }
    return sum;
}

/* A speed that is off by a share e scales every difference of paths, and so the sines of the
 * direction and the wave's curvature, by e. */
static void add_speed_error(const struct fit_problem *problem, const struct fit_point *point,
                            struct point_variance *variance) {
    const struct map_task *task = problem->task;
    tyto_point line = point_minus(point_on_plane(problem, point), problem->centre);
    double error = task->speed_stated ? 0 : SPEED_DEVIATION,
           inverse_range = point->value[AXIS_INVERSE_RANGE];
    /* Close to the array, the paths lean more than the direction from its centre does. */
    double range2 = point_dot(line, line) + square(inverse_range * problem->aperture / 3);
    double secant2 = fmin(range2 / square(line.z), 100);
    variance->of[AXIS_X] += square(error * secant2 * line.x);
    variance->of[AXIS_Y] += square(error * secant2 * line.y);
    variance->of[AXIS_INVERSE_RANGE] += square(error * (2 * secant2 - 1) * inverse_range);
}

/* The Fisher matrix counts the bins as redundant. For a position, they are that only as far as
 * echoes fall within the beam, so the factor falls with the number of beams in the half space. */
static double echo_factor(const struct fit_problem *problem, const struct fit_model *model,
                          int point) {
    double beams = 0, total = 1e-300;
    for (int bin = 0; bin < problem->bins; bin++) {
        double power = model->levels[bin].power[point];
        beams += power * PI * square(problem->aperture / problem->bin[bin].wavelength);
        total += power;
    }
    double all = redundancy(problem->bins);
    return clamp(ECHO_BEAMS * total / beams, 1 / all, sqrt(all));
}

/* One step of Fisher scoring leads the points off the plane. The moves must be eliminated. */
static void add_depth_steps(struct refiner *refiner, const struct fit_model *model,
                            struct point_variance *variances) {
    const struct unknowns *unknowns = &refiner->unknowns;
    back_substitute(unknowns->moves, unknowns->moves, refiner->moves.fisher,
                    refiner->moves.descent);
    for (int a = 0; a < unknowns->count; a++) {
        int point = unknowns->point[a];
        if (unknowns->axis[a] == AXIS_INVERSE_RANGE && !(model->point[point].freed & FREE_DEPTH)) {
            variances[point].inverse_range += refiner->moves.descent[unknowns->move[a]];
        }
    }
}

/* The inverse Fisher matrix holds for errors that differ from bin to bin. A microphone's error is
 * the same in all of them, so Huber's sandwich, with a cluster for each microphone, is added. */
void measure_variances(struct arena *arena, struct refiner *refiner, const struct fit_model *model,
                       struct point_variance *variances) {
    const struct fit_problem *problem = refiner->likelihood->problem;
    const struct unknowns *unknowns = &refiner->unknowns;
    unsigned axes[FIT_MAX_POINTS];
    for (int j = 0; j < model->count; j++) {
        axes[j] = (model->point[j].freed | FREE_DEPTH) & visible_axes(problem);
    }
    refiner_free(refiner, model->count, axes);
    int m = problem->microphones, moves = unknowns->moves;
    double *fisher = refiner->moves.fisher;
    bool bounded =
        refiner_measure(refiner, model) && eliminate(moves, moves, fisher, refiner->moves.descent);
    double *shifts = microphone_descents(arena, refiner, model);
    for (int i = 0; i < m && bounded && !arena->failed; i++) {
        solve_eliminated(moves, fisher, shifts + i * moves);
    }
    /* The fit has bent towards each microphone's error, so its residuals are too small. */
    double unbiased = m / fmax(m - LEVERAGE_MICROPHONES - moves / 4.0, m / 4.0);
    for (int j = 0; j < model->count; j++) {
        variances[j] =
            (struct point_variance){.inverse_range = model->point[j].value[AXIS_INVERSE_RANGE]};
    }
    if (bounded) {
        add_depth_steps(refiner, model, variances);
    }
    for (int a = 0; a < unknowns->count && !arena->failed; a++) {
        int move = unknowns->move[a];
        if (unknowns->axis[a] == AXIS_REFLECTION) {
            continue;
        }
        double shared = 0;
        for (int i = 0; i < m; i++) {
            shared += unbiased * square(shifts[i * moves + move]);
        }
        int point = unknowns->point[a];
        double random = bounded ? echo_factor(problem, model, point) *
                                      inverse_entry(moves, fisher, move, refiner->moves.descent)
                                : INFINITY;
        if (unknowns->axis[a] == AXIS_INVERSE_RANGE) {
            double fitted = random / echo_factor(problem, model, point),
                   informed = fmax(1 - fitted * prior_precision(refiner, AXIS_INVERSE_RANGE), 1e-3);
            variances[point].inverse_range = 1 + (variances[point].inverse_range - 1) / informed;
            variances[point].of_inverse_range = (random / informed + shared) / informed;
        }
        /* In one bin, both measure the same errors. */
        variances[point].of[unknowns->axis[a]] =
            random + shared - fmin(random, shared) / problem->bins;
    }
    for (int j = 0; j < model->count; j++) {
        add_speed_error(problem, &model->point[j], &variances[j]);
    }
}

bool fix_parameters(const struct fit_problem *problem, const struct point_variance *variances,
                    struct fit_model *model) {
    bool dropped = false;
    for (int j = 0; j < model->count; j++) {
        struct fit_point *point = &model->point[j];
        for (int t = 0; t < COUNT_OF(FREE_KINDS); t++) {
            bool needed = FREE_KINDS[t] == FREE_DEPTH &&
                          (problem->task->free_range || !point_in_region(problem, point));
            unsigned parameter = needed ? 0 : point->freed & FREE_KINDS[t];
            double chi_square = 0;
            for (int axis = 0; axis < POINT_AXES; axis++) {
                if (parameter >> axis & 1) {
                    chi_square +=
                        square(point->value[axis] - plain_value(axis)) / variances[j].of[axis];
                }
            }
            /* Real echoes mimic a directivity, so that needs twice the evidence. */
            double needed_chi_square = threshold(parameter) * (parameter == FREE_DEPTH ? 1 : 2);
            if (parameter == 0 || chi_square > needed_chi_square ||
                isinf(variances[j].of[AXIS_X])) {
                continue;
            }
            for (int axis = 0; axis < POINT_AXES; axis++) {
                if (parameter >> axis & 1) {
                    point->value[axis] = plain_value(axis);
                }
            }
            point->freed &= ~parameter;
            dropped = true;
        }
    }
    return dropped;
}
