#include "map/fit/problem.h"

#include "base/parallel.h"
#include "base/sorting.h"
#include "dsp/linalg.h"
#include "dsp/rank.h"

#include <string.h>

#define USUAL_REFLECTION 0.6
#define EVEN_NOISE_RATIO 3.0 /* the noisiest microphone's over the lower quartile's */
enum { MOST_WEIGHING_BINS = 4 };

/* What the other microphones cannot predict of one is its own noise: 1 over the inverse's diagonal.
 * Adds the logarithms, unless the matrix is too near to singular for that to be known. */
static bool add_own_noise(const struct map_task *task, int bin, double complex *scratch,
                          double *sum) {
    int size = task->field->array.count;
    double power = task_bin_power(task, bin), own[MAX_CHANNELS];
    for (int i = 0; i < size * size; i++) {
        scratch[i] = task_matrix(task, bin)[i] * (1 / power);
    }
    bool known = inverse_diagonal(size, scratch, own);
    for (int i = 0; i < size && known; i++) {
        known = own[i] < 1 / DIAGONAL_LOAD;
    }
    for (int i = 0; i < size && known; i++) {
        sum[i] -= log(own[i]);
    }
    return known;
}

static void weigh_microphones(struct fit_problem *problem, double complex *scratch) {
    const struct map_task *task = problem->task;
    int size = problem->microphones, bins = task->band->count,
        tried = min_int(bins, MOST_WEIGHING_BINS), used = 0;
    double noise[MAX_CHANNELS] = {0}, snapshots = task->spectra->snapshots;
    for (int i = 0; i < tried && (snapshots == 0 || snapshots > 1.5 * size); i++) {
        int bin = (2 * i + 1) * bins / (2 * tried);
        used += task_bin_power(task, bin) > 0 && add_own_noise(task, bin, scratch, noise);
    }
    for (int i = 0; i < size; i++) {
        noise[i] = exp(noise[i] / max_int(used, 1));
    }
    double quartile = quantile(noise, size, 0.25);
    bool even = quantile(noise, size, 1) < EVEN_NOISE_RATIO * quartile;
    for (int i = 0; i < size; i++) {
        problem->weight[i] = even ? 1 : sqrt(quartile / fmax(noise[i], quartile));
    }
}

static double weighted_power(const struct fit_problem *problem, int bin) {
    int size = problem->microphones;
    double sum = 0;
    for (int i = 0; i < size; i++) {
        sum += square(problem->weight[i]) * creal(task_matrix(problem->task, bin)[i * size + i]);
    }
    return sum / size;
}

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
    for (int i = 0; i < size; i++) {
        double scale = problem->weight[i] / bin->scale;
        for (int j = i * size, k = 0; k < size; j++, k++) {
            copy[j] = bin->matrix[j] = matrix[j] * (scale * problem->weight[k]);
        }
    }
    double *values = bin->excess;
    if (hermitian_eigenvalues(size, copy, values)) {
        struct signal_rank found = signal_rank(values, size, DIAGONAL_LOAD);
        bin->rank = found.rank;
        bin->noise = found.noise;
        bin->noise_spread = fmax(values[found.rank] - found.noise, 0);
        /* A matrix with noise subtracted can be indefinite; shifting it only adds noise back. */
        double load = DIAGONAL_LOAD + fmax(-values[size - 1], 0);
        for (int i = 0; i < size; i++) {
            bin->matrix[i * size + i] += load;
            values[i] -= found.noise;
        }
    }
}

/* A bin beside a strong tone holds little but that tone's leakage, with the phases of the tone's
 * frequency. It would show a source at another place. */
static bool is_leakage(const struct map_task *task, int bin) {
    enum { REACH = 12 };
    const struct spectra *spectra = task->spectra;
    int own = task->band->first + bin;
    double leaked = 0;
    for (int other = max_int(own - REACH, 0); other < min_int(own + REACH + 1, spectra->bins);
         other++) {
        double apart =
            fabs(spectra->frequency[other] - spectra->frequency[own]) * spectra->block_seconds;
        leaked += apart > 0.5 ? spectra_mean_power(spectra, other) *
                                    window_leakage(spectra->lag_loss, apart)
                              : 0;
    }
    return leaked > task_bin_power(task, bin);
}

bool problem_create(struct arena *arena, const struct map_task *task, struct fit_problem *problem) {
    int size = task->field->array.count, bins = task->band->count;
    *problem = (struct fit_problem){
        .task = task,
        .microphones = size,
        .capacity = min_int(FIT_MAX_SOURCES, 3 * size / 4),
        .bin = NEW(arena, struct fit_bin, bins),
        .weight = NEW(arena, double, size),
        .axes = task->free_range ? 3 : 2,
        .shared = task->field->has_ground,
        .workers = min_int(task->threads, bins),
        .beam_width = beam_width(task->field, task->z, task_frequency(task, bins - 1)),
    };
    int *source_bin = NEW(arena, int, bins);
    double *values = NEW(arena, double, (size_t)bins *size),
           least = LEAST_POWER * task_mean_power(task);
    double complex *matrices = NEW(arena, double complex, (size_t)bins *size *size);
    double complex *scratch = NEW(arena, double complex, (size_t)problem->workers *size *size);
    if (arena->failed) {
        return false;
    }
    weigh_microphones(problem, scratch);
    for (int i = 0; i < bins; i++) {
        double power = weighted_power(problem, i);
        if (power > least && (bins == 1 || !is_leakage(task, i))) {
            source_bin[problem->bins] = i;
            problem->bin[problem->bins++] = (struct fit_bin){
                .wavelength = task_wavelength(task, i),
                .weight = task_weight(task, i),
                .scale = power,
                .matrix = matrices + (size_t)i * size * size,
                .excess = values + (size_t)i * size,
            };
            problem->power += task_weight(task, i) * power;
            problem->frequency += task_frequency(task, i) * task_weight(task, i) * power;
        }
    }
    problem->frequency /= problem->power;
    parallel_for(problem->workers, problem->bins, prepare_bin,
                 &(struct preparation){problem, source_bin, scratch});
    for (int i = 0; i < problem->bins; i++) {
        problem->rank = max_int(problem->rank, problem->bin[i].rank);
    }
    return true;
}

struct fit_model model_create(struct arena *arena, const struct fit_problem *problem) {
    struct fit_model model = {.reflection = USUAL_REFLECTION,
                              .ground_y = problem->task->field->ground_y,
                              .levels = NEW(arena, struct fit_levels, problem->bins)};
    for (int bin = 0; model.levels && bin < problem->bins; bin++) {
        model.levels[bin].noise = 1 + DIAGONAL_LOAD;
    }
    return model;
}

void model_copy(const struct fit_problem *problem, const struct fit_model *from,
                struct fit_model *to) {
    to->count = from->count;
    to->reflection = from->reflection;
    to->ground_y = from->ground_y;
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
    model->position[kept] = point_plus(point_scaled(model->position[kept], 1 - share),
                                       point_scaled(model->position[removed], share));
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

double misfit_share(const struct fit_problem *problem, const struct fit_model *model) {
    double sum = 0;
    for (int i = 0; i < problem->bins; i++) {
        sum += problem->bin[i].weight * problem->bin[i].scale *
               fmax(model->levels[i].noise - problem->bin[i].noise, 0);
    }
    return sum / problem->power;
}
