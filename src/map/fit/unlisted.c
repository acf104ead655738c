/* The sound of a region that no point explains, by source power integration (Brooks and Humphreys,
 * 1999) of what the fit leaves. With K the matrix of an even spread over the region and D that
 * rest, both without their diagonals, its power is <K, D> / <K, K>. */
#include "map/fit/case_fit.h"

#include "dsp/linalg.h"
#include "map/fit/evidence.h"
#include "map/fit/reverberation.h"
#include "map/fit/tuning.h"

struct spread {
    int places, groups;
    struct paths *paths;     /* [groups], of up to FIT_MAX_POINTS places each */
    double complex *vectors; /* [M, FIT_MAX_POINTS] */
    double complex *matrix;  /* [M, M]: K, times each microphone's squared weight on both sides */
    double norm;             /* <K, K>, with those weights */
    double reference_gain;   /* from its mean power at the microphones to that at the reference */
};

static struct spread trace_spread(struct arena *arena, const struct fit_problem *problem,
                                  const tyto_point *places, int count) {
    size_t m = problem->microphones;
    struct spread spread = {.places = count,
                            .groups = (count + FIT_MAX_POINTS - 1) / FIT_MAX_POINTS,
                            .vectors = NEW(arena, double complex, m *FIT_MAX_POINTS),
                            .matrix = NEW(arena, double complex, m *m)};
    spread.paths = NEW(arena, struct paths, spread.groups);
    struct fit_problem draft = *problem;
    draft.capacity = FIT_MAX_POINTS;
    const struct fit_problem *roomy = COPY(arena, &draft, 1);
    for (int group = 0; group < spread.groups && !arena->failed; group++) {
        struct fit_model model = {.count = min_int(FIT_MAX_POINTS, count - group * FIT_MAX_POINTS)};
        for (int j = 0; j < model.count; j++) {
            model.point[j] = point_at(problem, places[group * FIT_MAX_POINTS + j]);
        }
        paths_create(arena, roomy, &spread.paths[group]);
        if (!arena->failed) {
            paths_trace(&spread.paths[group], &model);
        }
    }
    return spread;
}

static void steer_spread(const struct bin_powers *bin, const double *weight,
                         struct spread *spread) {
    int m = spread->paths->problem->microphones;
    spread->reference_gain = spread->norm = 0;
    for (int group = 0; group < spread->groups; group++) {
        const struct paths *paths = &spread->paths[group];
        for (int j = 0; j < paths->count; j++) {
            paths_steer(paths, j, bin->wavelength, bin->reflection, spread->vectors + j * m);
            spread->reference_gain +=
                norm2(path_at_reference(&paths->direct[j], bin->wavelength) +
                      bin->reflection * path_at_reference(&paths->echo[j], bin->wavelength)) /
                spread->places;
        }
        multiply(AS_IS, ADJOINT, m, m, paths->count, 1.0 / spread->places, spread->vectors,
                 spread->vectors, group > 0, spread->matrix);
    }
    for (int i = 0; i < m * m; i++) {
        double both = i / m == i % m ? 0 : square(weight[i / m] * weight[i % m]);
        spread->norm += both * norm2(spread->matrix[i]);
        spread->matrix[i] *= both;
    }
}

/* <K, R> for the matrix R of the points. */
static double modelled_overlap(const struct case_fit *fit, const struct bin_powers *bin,
                               const struct spread *spread) {
    const struct paths *paths = &fit->selection->likelihood.paths;
    int m = paths->problem->microphones;
    double complex *vector = spread->vectors, *product = vector + m;
    double sum = 0;
    for (int j = 0; j < paths->count; j++) {
        paths_steer(paths, j, bin->wavelength, bin->reflection, vector);
        multiply(AS_IS, AS_IS, m, 1, m, 1, spread->matrix, vector, 0, product);
        sum += bin->own[j] * real_dot(vector, product, m);
    }
    return sum;
}

double fit_unlisted_power(struct arena *arena, const struct case_fit *fit,
                          const struct map_task *task, const tyto_point *places, int count) {
    const struct fit_problem *problem = &fit->selection->problem;
    /* A room's sound comes from the region's directions too, and would be taken for its own. */
    if (!fit->spectrum || count == 0 || task->background || task->wanders ||
        is_reverberant(task->csm, fit->spectrum, fit->selection->model.count)) {
        return 0;
    }
    struct spread spread = trace_spread(arena, problem, places, count);
    double rest = 0, modelled = 0, variance = 0;
    for (int i = 0; i < task->band->count && !arena->failed && !task_cancelled(task); i++) {
        int index = task->band->first + i;
        const struct bin_powers *bin = &fit->spectrum[index];
        if (!bin->fitted || bin->diffuse > 0 || is_few_waves(task->csm, bin->samples)) {
            continue;
        }
        steer_spread(bin, problem->bin[problem_nearest_bin(problem, index)].weight, &spread);
        double scale = task_weight(task, i) * spread.reference_gain / spread.norm,
               of_points = modelled_overlap(fit, bin, &spread),
               heard = real_dot(spread.matrix, task_matrix(task, i),
                                problem->microphones * problem->microphones);
        rest += scale * (heard - of_points);
        modelled += scale * fabs(of_points);
        /* Neighbouring bins overlap, so each counts as half a sample. */
        variance += 2 * square(scale * bin->noise) * spread.norm / bin->samples;
    }
    return rest > sqrt(2 * SURE_GAIN * variance) + MODEL_ERROR * modelled ? rest : 0;
}
