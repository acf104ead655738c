/* Covariance fitting: non-negative least squares to each bin's matrix without its diagonal, of all
 * points, the patches, and a diffuse field. */
#include "map/fit/continuum.h"

#include "base/parallel.h"
#include "dsp/linalg.h"
#include "map/fit/tuning.h"

#include <string.h>

enum { MOST_TERMS = 2 * FIT_MAX_POINTS + 2, SWEEPS = 200 };

struct covariance_fit {
    const struct case_fit *fit;
    const struct map_task *task;
    int points, patches;
    int owner[FIT_MAX_POINTS];     /* of each patch */
    double radius[FIT_MAX_POINTS]; /* of each patch: the wavelength at which it is one beam */
    double complex *scratch;       /* [workers][scratch_size] */
    double *found;                 /* [bins][points] */
};

static size_t scratch_size(int microphones) {
    return (size_t)(FIT_MAX_POINTS + MOST_TERMS) * microphones + MOST_TERMS * MOST_TERMS;
}

/* A patch reaches half the way to the nearest point of its source. */
static void lay_patches(struct covariance_fit *c) {
    const struct selection *s = c->fit->selection;
    const struct role *role = c->fit->role;
    for (int j = 0; j < c->points; j++) {
        double nearest = INFINITY;
        for (int i = 0; i < c->points && in_continuum(&role[j]); i++) {
            if (i != j && role[i].source == role[j].source && !role[i].echo) {
                nearest = fmin(nearest, resolving_wavelength(&s->problem, &s->model.point[i],
                                                             &s->model.point[j]));
            }
        }
        if (isfinite(nearest)) {
            c->owner[c->patches] = j;
            c->radius[c->patches++] = nearest / 2;
        }
    }
}

/* Writes the entries left of the diagonal in one row of each term, and last of the data. */
static void fill_row(const struct covariance_fit *c, int index, const double complex *vectors,
                     int row, double complex *terms) {
    const struct fit_problem *problem = &c->fit->selection->problem;
    const double *weight = problem->bin[problem_nearest_bin(problem, index)].weight;
    int m = problem->microphones;
    const double *spacing = problem->spacing + row * m;
    const double complex *data = csm_matrix(c->task->csm, index) + row * m;
    double wavenumber = 2 * PI / c->fit->spectrum[index].wavelength;
    for (int j = 0; j < c->points; j++) {
        double complex own = conj(vectors[j * m + row]) * weight[row];
        for (int i = 0; i < row; i++) {
            terms[j * row + i] = vectors[j * m + i] * own * weight[i];
        }
    }
    double complex *next = terms + c->points * row;
    for (int p = 0; p < c->patches; p++, next += row) {
        double per_metre = wavenumber * c->radius[p] / problem->aperture;
        for (int i = 0; i < row; i++) {
            next[i] =
                terms[c->owner[p] * row + i] * expf((float)(-square(per_metre * spacing[i]) / 2));
        }
    }
    for (int i = 0; i < row; i++) {
        double both = weight[row] * weight[i], phase = wavenumber * spacing[i];
        next[i] = both * sin(phase) / phase;
        next[row + i] = both * data[i];
    }
}

/* By coordinate descent. The last column of `gram` is the right side. */
static void solve_non_negative(int count, const double complex *gram, double *solution) {
    const double complex *right = gram + count * (count + 1);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int a = 0; a < count; a++) {
            const double complex *column = gram + a * (count + 1);
            double left = creal(right[a]);
            for (int b = 0; b < count; b++) {
                left -= creal(column[b]) * solution[b];
            }
            solution[a] = fmax(solution[a] + left / (creal(column[a]) + 1e-300), 0);
        }
    }
}

static void fit_bin(void *data, int bin, int worker) {
    const struct covariance_fit *c = data;
    const struct paths *paths = &c->fit->selection->likelihood.paths;
    int index = c->task->band->first + bin, m = paths->problem->microphones,
        count = c->points + c->patches + 1;
    const struct bin_powers *powers = &c->fit->spectrum[index];
    if (!powers->fitted || task_cancelled(c->task)) {
        return;
    }
    double complex *vectors = c->scratch + worker * scratch_size(m),
                   *terms = vectors + FIT_MAX_POINTS * m, *gram = terms + MOST_TERMS * m;
    double solution[MOST_TERMS] = {0};
    for (int j = 0; j < c->points; j++) {
        paths_steer(paths, j, powers->wavelength, powers->reflection, vectors + j * m);
        solution[j] = powers->power[j];
    }
    for (int row = 1; row < m; row++) {
        fill_row(c, index, vectors, row, terms);
        multiply(ADJOINT, AS_IS, count + 1, count + 1, row, 1, terms, terms, row > 1, gram);
    }
    solve_non_negative(count, gram, solution);
    for (int p = 0; p < c->patches; p++) {
        c->found[bin * c->points + c->owner[p]] = solution[c->owner[p]] + solution[c->points + p];
    }
}

bool continuum_powers(const struct case_fit *fit, const struct map_task *task, double *power) {
    struct covariance_fit c = {.fit = fit, .task = task, .points = fit->selection->model.count};
    memset(power, 0, c.points * sizeof *power);
    lay_patches(&c);
    if (c.patches == 0) {
        return true;
    }
    int bins = task->band->count, workers = min_int(task->threads, bins);
    struct arena scratch = {0};
    c.scratch = NEW(&scratch, double complex, workers *scratch_size(task->field->array.count));
    c.found = NEW(&scratch, double, bins *c.points);
    bool allocated = !scratch.failed;
    if (allocated) {
        parallel_for(workers, bins, fit_bin, &c);
        for (int i = 0; i < bins * c.points; i++) {
            power[i % c.points] += task_weight(task, i / c.points) * c.found[i];
        }
    }
    arena_release(&scratch);
    return allocated;
}
