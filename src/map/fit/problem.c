#include "map/fit/problem.h"

#include "base/parallel.h"
#include "dsp/linalg.h"
#include "dsp/rank.h"

#include <string.h>

struct preparation {
    struct fit_problem *problem;
    const int *source_bin;
    double complex *scratch;
};

static void prepare_bin(void *data, int index, int worker) {
    const struct preparation *preparation = data;
    const struct fit_problem *problem = preparation->problem;
    struct fit_bin *bin = &problem->bin[index];
    int size = problem->microphones;
    const double complex *matrix = task_matrix(problem->task, preparation->source_bin[index]);
    double complex *copy = preparation->scratch + (size_t)worker * size * size;
    for (int i = 0; i < size * size; i++) {
        copy[i] = bin->matrix[i] = matrix[i] * (1 / bin->scale);
    }
    double values[MAX_CHANNELS];
    if (hermitian_eigenvalues(size, copy, values)) {
        struct signal_rank found = signal_rank(values, size, DIAGONAL_LOAD);
        bin->rank = found.rank;
        bin->noise = found.noise;
        bin->noise_spread = fmax(values[found.rank] - found.noise, 0);
        /* A matrix with noise subtracted can be indefinite; shifting it only adds noise back. */
        double load = DIAGONAL_LOAD + fmax(-values[size - 1], 0);
        for (int i = 0; i < size; i++) {
            bin->matrix[i * size + i] += load;
        }
    }
}

bool problem_create(struct arena *arena, const struct map_task *task, struct fit_problem *problem) {
    int size = task->field->array.count, bins = task->band->count;
    *problem = (struct fit_problem){
        .task = task,
        .microphones = size,
        .capacity = min_int(FIT_MAX_SOURCES, 3 * size / 4),
        .bin = NEW(arena, struct fit_bin, bins),
        .workers = min_int(task->threads, bins),
        .power = task_mean_power(task),
        .beam_width = beam_width(task->field, task->z, task_frequency(task, bins - 1)),
    };
    int *source_bin = NEW(arena, int, bins);
    double complex *matrices = NEW(arena, double complex, (size_t)bins *size *size);
    double complex *scratch = NEW(arena, double complex, (size_t)problem->workers *size *size);
    if (arena->failed) {
        return false;
    }
    for (int i = 0; i < bins; i++) {
        double power = task_bin_power(task, i);
        if (power > LEAST_POWER * problem->power) {
            source_bin[problem->bins] = i;
            problem->bin[problem->bins++] = (struct fit_bin){
                .wavelength = task_wavelength(task, i),
                .weight = task_weight(task, i),
                .scale = power,
                .matrix = matrices + (size_t)i * size * size,
            };
            problem->frequency +=
                task_frequency(task, i) * task_weight(task, i) * power / problem->power;
        }
    }
    parallel_for(problem->workers, problem->bins, prepare_bin,
                 &(struct preparation){problem, source_bin, scratch});
    for (int i = 0; i < problem->bins; i++) {
        problem->rank = max_int(problem->rank, problem->bin[i].rank);
    }
    return true;
}

struct fit_model model_create(struct arena *arena, const struct fit_problem *problem) {
    struct fit_model model = {.levels = NEW(arena, struct fit_levels, problem->bins)};
    for (int bin = 0; model.levels && bin < problem->bins; bin++) {
        model.levels[bin].noise = 1 + DIAGONAL_LOAD;
    }
    return model;
}

void model_copy(const struct fit_problem *problem, const struct fit_model *from,
                struct fit_model *to) {
    to->count = from->count;
    memcpy(to->position, from->position, from->count * sizeof *from->position);
    memcpy(to->levels, from->levels, problem->bins * sizeof *from->levels);
}

void model_add(const struct fit_problem *problem, struct fit_model *model, tyto_point position) {
    for (int bin = 0; bin < problem->bins; bin++) {
        model->levels[bin].power[model->count] = LEAST_POWER;
    }
    model->position[model->count++] = position;
}

void model_remove(const struct fit_problem *problem, struct fit_model *model, int source) {
    int last = --model->count;
    model->position[source] = model->position[last];
    for (int bin = 0; bin < problem->bins; bin++) {
        model->levels[bin].power[source] = model->levels[bin].power[last];
    }
}

void model_merge(const struct fit_problem *problem, struct fit_model *model, int kept,
                 int removed) {
    double moving = model_source_power(problem, model, removed);
    double share = moving / (moving + model_source_power(problem, model, kept));
    model->position[kept].x += share * (model->position[removed].x - model->position[kept].x);
    model->position[kept].y += share * (model->position[removed].y - model->position[kept].y);
    for (int bin = 0; bin < problem->bins; bin++) {
        model->levels[bin].power[kept] += model->levels[bin].power[removed];
    }
    model_remove(problem, model, removed);
}

double model_cost(const struct fit_problem *problem, const struct fit_model *model) {
    double sum = 0;
    for (int bin = 0; bin < problem->bins; bin++) {
        sum += problem->bin[bin].weight * model->levels[bin].cost;
    }
    return sum;
}

double model_source_power(const struct fit_problem *problem, const struct fit_model *model,
                          int source) {
    double sum = 0;
    for (int i = 0; i < problem->bins; i++) {
        sum += problem->bin[i].weight * problem->bin[i].scale * model->levels[i].power[source];
    }
    return sum;
}
