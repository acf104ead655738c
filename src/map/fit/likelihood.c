#include "map/fit/likelihood.h"

#include "base/beam_kernels.h"
#include "base/parallel.h"
#include "dsp/linalg.h"

#include <string.h>

/* M microphones and J sources. With B = (H^H H + noise / power)^-1, the Woodbury identity gives
 * P = R^-1 = (I - H B H^H) / noise, and P H = H B / power. */
struct workspace {
    double complex *basis;     /* [M, unknowns]: H and its derivatives */
    double complex *echoes;    /* [M, J] */
    double complex *whitened;  /* [M, unknowns]: P times the basis */
    double complex *filter;    /* [M, J]: H B */
    double complex *response;  /* [M, J]: C H B */
    double complex *small;     /* up to [unknowns, unknowns] */
    double complex *square[2]; /* [M, M] */
};

bool likelihood_create(struct arena *arena, const struct fit_problem *problem,
                       struct likelihood *likelihood) {
    size_t m = problem->microphones, j = problem->capacity, unknowns = j * problem_blocks(problem);
    *likelihood = (struct likelihood){
        .problem = problem,
        .paths = paths_create(arena, problem),
        .workspaces = NEW(arena, struct workspace, problem->workers),
    };
    for (int i = 0; i < problem->workers && !arena->failed; i++) {
        likelihood->workspaces[i] = (struct workspace){
            .basis = NEW(arena, double complex, m *unknowns),
            .whitened = NEW(arena, double complex, m *unknowns),
            .echoes = NEW(arena, double complex, m *j),
            .filter = NEW(arena, double complex, m *j),
            .response = NEW(arena, double complex, m *j),
            .small = NEW(arena, double complex, unknowns *unknowns),
            .square = {NEW(arena, double complex, m *m), NEW(arena, double complex, m *m)},
        };
    }
    return !arena->failed;
}

static double trace(const double complex *matrix, int size) {
    double sum = 0;
    for (int i = 0; i < size; i++) {
        sum += creal(matrix[i * size + i]);
    }
    return sum;
}

/* Fills H, the filter and its response to `matrix`. Returns log det R, or infinity. */
static double build_filter(const struct likelihood *likelihood, const struct workspace *w,
                           double wavelength, const double complex *matrix,
                           const struct fit_levels *levels) {
    const struct paths *paths = &likelihood->paths;
    int m = likelihood->problem->microphones, count = paths->count;
    paths_steer(paths, wavelength, w->basis, w->echoes);
    multiply(ADJOINT, AS_IS, count, count, m, 1, w->basis, w->basis, 0, w->small);
    double log_determinant = (m - count) * log(levels->noise), of_small = 0;
    for (int j = 0; j < count; j++) {
        w->small[j * count + j] += levels->noise / levels->power[j];
        log_determinant += log(levels->power[j]);
    }
    bool regular = invert_positive(count, w->small, &of_small);
    multiply(AS_IS, AS_IS, m, count, count, 1, w->basis, w->small, 0, w->filter);
    multiply(AS_IS, AS_IS, m, count, m, 1, matrix, w->filter, 0, w->response);
    return regular ? log_determinant + of_small : INFINITY;
}

/* Sets the cost, and returns tr(P C). */
static double evaluate(const struct likelihood *likelihood, const struct workspace *w, int index,
                       struct fit_levels *levels) {
    const struct fit_bin *bin = &likelihood->problem->bin[index];
    int m = likelihood->problem->microphones;
    double log_determinant = build_filter(likelihood, w, bin->wavelength, bin->matrix, levels);
    double captured = real_dot(w->basis, w->response, m * likelihood->paths.count);
    double whitened_trace = (trace(bin->matrix, m) - captured) / levels->noise;
    levels->cost = isfinite(log_determinant) ? log_determinant + whitened_trace : INFINITY;
    return whitened_trace;
}

/* Completes the basis, whitens it, and leaves basis^H P basis in `small`. */
static void whiten_basis(const struct likelihood *likelihood, const struct workspace *w,
                         double wavelength, const struct fit_levels *levels) {
    const struct paths *paths = &likelihood->paths;
    int m = likelihood->problem->microphones, count = paths->count, size = m * count;
    int others = (problem_blocks(likelihood->problem) - 1) * count;
    paths_differentiate(paths, wavelength, w->basis, w->echoes, w->basis + size);
    for (int j = 0; j < count; j++) {
        for (int i = j * m; i < (j + 1) * m; i++) {
            w->whitened[i] = w->filter[i] * (1 / levels->power[j]);
        }
    }
    memcpy(w->whitened + size, w->basis + size, sizeof *w->basis * m * others);
    multiply(ADJOINT, AS_IS, count, others, m, 1, w->basis, w->basis + size, 0, w->small);
    multiply(AS_IS, AS_IS, m, others, count, -1 / levels->noise, w->filter, w->small,
             1 / levels->noise, w->whitened + size);
    multiply(ADJOINT, AS_IS, count + others, count + others, m, 1, w->whitened, w->basis, 0,
             w->small);
}

/* Entry (a, b) is tr(P dR/da P dR/db). */
static void fill_fisher(const double complex *gram, const double *power, int count, int size,
                        double *fisher) {
    for (int a = 0; a < size; a++) {
        int i = a % count;
        for (int b = a, j = i; b < size; b++, j = j + 1 == count ? 0 : j + 1) {
            double complex both = gram[i + j * size], crossed = gram[i + b * size];
            double value = 0;
            if (b < count) {
                value = norm2(both);
            } else if (a < count) {
                value = 2 * power[j] * creal(crossed * conj(both));
            } else {
                value = 2 * power[i] * power[j] *
                        creal(crossed * gram[j + a * size] + both * gram[b + a * size]);
            }
            fisher[a * size + b] = value;
        }
    }
}

void likelihood_score(const struct likelihood *likelihood, int bin, int worker,
                      struct fit_levels *levels, struct bin_system *system) {
    const struct workspace *w = &likelihood->workspaces[worker];
    int m = likelihood->problem->microphones, count = likelihood->paths.count,
        size = problem_blocks(likelihood->problem) * count;
    double whitened_trace = evaluate(likelihood, w, bin, levels);
    whiten_basis(likelihood, w, likelihood->problem->bin[bin].wavelength, levels);
    fill_fisher(w->small, levels->power, count, size, system->fisher);

    /* The gradient by a parameter a is tr((P - P C P) dR/da). */
    double trace_p = m, trace_pcp = whitened_trace, overlap = 0;
    for (int j = 0; j < count; j++) {
        double power = levels->power[j];
        for (int a = j; a < size; a += count) {
            double seen = real_dot(w->whitened + a * m, w->response + j * m, m) / power;
            double expected = creal(w->small[a + j * size]);
            system->descent[a] = (a == j ? 1 : 2 * power) * (seen - expected);
            trace_p -= a == j ? power * expected : 0;
            trace_pcp -= a == j ? power * seen : 0;
        }
        overlap += real_dot(w->whitened + j * m, w->filter + j * m, m);
    }
    system->noise_step = (trace_pcp - trace_p) / (trace_p / levels->noise - overlap);
}

/* Leaves P C in square[0]. */
static void whiten_matrix(const struct likelihood *likelihood, const struct workspace *w, int bin,
                          double noise) {
    int m = likelihood->problem->microphones;
    memcpy(w->square[0], likelihood->problem->bin[bin].matrix, sizeof(double complex) * m * m);
    multiply(AS_IS, ADJOINT, m, m, likelihood->paths.count, -1 / noise, w->basis, w->response,
             1 / noise, w->square[0]);
}

void likelihood_residual(const struct likelihood *likelihood, int bin, int worker,
                         const struct fit_levels *levels, const double complex **inverse,
                         const double complex **sandwich) {
    const struct workspace *w = &likelihood->workspaces[worker];
    const struct fit_bin *data = &likelihood->problem->bin[bin];
    int m = likelihood->problem->microphones, count = likelihood->paths.count;
    build_filter(likelihood, w, data->wavelength, data->matrix, levels);
    whiten_matrix(likelihood, w, bin, levels->noise);
    multiply(AS_IS, AS_IS, m, count, m, 1, w->square[0], w->filter, 0, w->response);
    multiply(AS_IS, ADJOINT, m, m, count, -1, w->response, w->basis, 1, w->square[0]);
    multiply(AS_IS, ADJOINT, m, m, count, -1, w->filter, w->basis, 0, w->square[1]);
    for (int i = 0; i < m; i++) {
        w->square[1][i * m + i] += 1;
    }
    *sandwich = w->square[0];
    *inverse = w->square[1];
}

bool model_eigenvalues(const struct likelihood *likelihood, int bin, int worker,
                       const struct fit_levels *levels, double *values) {
    const struct workspace *w = &likelihood->workspaces[worker];
    int m = likelihood->problem->microphones, count = likelihood->paths.count;
    paths_steer(&likelihood->paths, likelihood->problem->bin[bin].wavelength, w->basis, w->echoes);
    multiply(ADJOINT, AS_IS, count, count, m, 1, w->basis, w->basis, 0, w->small);
    for (int i = 0; i < count * count; i++) {
        w->small[i] *= sqrt(levels->power[i / count] * levels->power[i % count]);
    }
    return hermitian_eigenvalues(count, w->small, values);
}

/* Errors in a source's transfer function do not raise the rank of C, but the sources that would
 * mimic those errors raise the model's. So a model's eigenvalues beyond C's rank have to be small
 * enough to hide among those of the noise. */
static bool fits_within_rank(const struct likelihood *likelihood, int index, int worker,
                             const struct fit_levels *levels) {
    const struct fit_bin *bin = &likelihood->problem->bin[index];
    int count = likelihood->paths.count;
    double snapshots = likelihood->problem->task->spectra->snapshots;
    if (count <= bin->rank || (snapshots > 0 && snapshots <= bin->rank)) {
        return true;
    }
    double values[FIT_MAX_SOURCES];
    return model_eigenvalues(likelihood, index, worker, levels, values) &&
           values[bin->rank] <= bin->noise_spread + DIAGONAL_LOAD;
}

struct assessment {
    const struct likelihood *likelihood;
    struct fit_model *model;
};

static void assess_bin(void *data, int bin, int worker) {
    const struct assessment *assessment = data;
    const struct likelihood *likelihood = assessment->likelihood;
    const struct workspace *w = &likelihood->workspaces[worker];
    struct fit_levels *levels = &assessment->model->levels[bin];
    int m = likelihood->problem->microphones;
    evaluate(likelihood, w, bin, levels);
    whiten_matrix(likelihood, w, bin, levels->noise);
    double complex *excess = w->square[0];
    levels->misfit = 0;
    for (int i = 0; i < m; i++) {
        excess[i * m + i] -= 1;
        for (int j = 0; j <= i; j++) {
            levels->misfit += (i == j ? 1 : 2) * creal(excess[i * m + j] * excess[j * m + i]);
        }
    }
    levels->within_rank = fits_within_rank(likelihood, bin, worker, levels);
}

void model_assess(struct likelihood *likelihood, struct fit_model *model) {
    paths_trace(&likelihood->paths, model);
    parallel_for(likelihood->problem->workers, likelihood->problem->bins, assess_bin,
                 &(struct assessment){likelihood, model});
}

void likelihood_signature(const struct likelihood *likelihood, int bin, int worker,
                          const struct fit_levels *levels, int source, double complex *ratio) {
    const struct workspace *w = &likelihood->workspaces[worker];
    const struct fit_bin *data = &likelihood->problem->bin[bin];
    int m = likelihood->problem->microphones;
    build_filter(likelihood, w, data->wavelength, data->matrix, levels);
    for (int i = 0, at = source * m; i < m; i++, at++) {
        ratio[i] =
            w->response[at] * conj(w->basis[at]) / (norm2(w->basis[at]) * levels->power[source]);
    }
}

/* Of an error in the vector h, the share that is in its phases, which alone move a source. */
static double phase_share(const double complex *error, const double complex *h, int count) {
    double phase = 0, whole = 1e-300;
    for (int i = 0; i < count; i++) {
        double complex turned = error[i] * conj(h[i]);
        phase += square(cimag(turned));
        whole += norm2(turned);
    }
    return fmax(phase / whole, 0.5);
}

/* With v = (C - R) P h, each of the entries of v that lie outside the model has a variance of
 * h^H P h / K after whitening. */
void likelihood_scatter(const struct likelihood *likelihood, int bin, int worker,
                        const struct fit_levels *levels, double *scatter) {
    const struct workspace *w = &likelihood->workspaces[worker];
    const struct fit_bin *data = &likelihood->problem->bin[bin];
    int m = likelihood->problem->microphones, count = likelihood->paths.count;
    build_filter(likelihood, w, data->wavelength, data->matrix, levels);
    for (int i = 0; i < m * count; i++) {
        w->response[i] -= levels->power[i / m] * w->basis[i];
    }
    memcpy(w->whitened, w->response, sizeof *w->response * m * count);
    multiply(ADJOINT, AS_IS, count, count, m, 1, w->basis, w->response, 0, w->small);
    multiply(AS_IS, AS_IS, m, count, count, -1, w->filter, w->small, 1, w->whitened);
    for (int j = 0; j < count; j++) {
        double seen = real_dot(w->response + j * m, w->whitened + j * m, m) / levels->noise;
        double expected = real_dot(w->basis + j * m, w->filter + j * m, m) * levels->power[j];
        scatter[j] = fmax(seen, 0) / (expected * fmax(m - 1.0 - 0.5 * count, 1)) * 2 *
                     phase_share(w->whitened + j * m, w->basis + j * m, m);
    }
}

/* The part of tr(matrix) that lies in the span of the model's steering vectors. */
static double trace_in_span(struct likelihood *likelihood, const struct fit_model *model,
                            double wavelength, const double complex *matrix) {
    const struct workspace *w = &likelihood->workspaces[0];
    struct fit_levels strong = {.noise = 1e-9};
    for (int j = 0; j < model->count; j++) {
        strong.power[j] = 1;
    }
    paths_trace(&likelihood->paths, model);
    build_filter(likelihood, w, wavelength, matrix, &strong);
    return real_dot(w->basis, w->response, likelihood->problem->microphones * model->count);
}

/* The coherence that a block loses between two microphones. */
static double lag_loss(const struct fit_problem *problem, const double *length, int a, int b) {
    const struct spectra *spectra = problem->task->spectra;
    double lag =
        fabs(length[a] - length[b]) * (1 / (problem->task->field->speed * spectra->block_seconds));
    return fmin(lag * (spectra->lag_loss.linear + lag * spectra->lag_loss.quadratic), 0.5);
}

double smear_share(const struct paths *paths, int source) {
    int m = paths->problem->microphones;
    const double *length = paths->direct.length + source * m,
                 *gain = paths->direct.gain + source * m;
    double sum = 0;
    for (int a = 0; a < m && paths->problem->task->spectra->block_seconds > 0; a++) {
        for (int b = 0; b < a; b++) {
            sum += 2 * square(gain[a] * gain[b]) * lag_loss(paths->problem, length, a, b);
        }
    }
    return sum / square(m);
}

double smear_power(struct likelihood *likelihood, const struct fit_model *model) {
    double sum = 0;
    paths_trace(&likelihood->paths, model);
    for (int j = 0; j < model->count; j++) {
        sum +=
            smear_share(&likelihood->paths, j) * model_source_power(likelihood->problem, model, j);
    }
    return sum;
}

double smear_absorbed(struct likelihood *likelihood, const struct fit_model *model,
                      const struct fit_model *other) {
    const struct fit_problem *problem = likelihood->problem;
    const struct spectra *spectra = problem->task->spectra;
    if (spectra->block_seconds == 0) {
        return 0;
    }
    const struct workspace *w = &likelihood->workspaces[0];
    const struct paths *paths = &likelihood->paths;
    int m = problem->microphones;
    double speed = problem->task->field->speed, wavelength = speed / problem->frequency;
    double complex *smear = w->square[0];
    memset(smear, 0, sizeof *smear * m * m);
    paths_trace(&likelihood->paths, model);
    for (int j = 0; j < model->count; j++) {
        const double *length = paths->direct.length + j * m;
        beam_kernels()->phasors(m, length, paths->direct.gain + j * m, -wavelength, w->basis);
        double power = model_source_power(problem, model, j);
        for (int b = 0; b < m; b++) {
            for (int a = 0; a < m; a++) {
                smear[a + b * m] -=
                    power * lag_loss(problem, length, a, b) * w->basis[a] * conj(w->basis[b]);
            }
        }
    }
    double own = trace_in_span(likelihood, model, wavelength, smear);
    return fmax(trace_in_span(likelihood, other, wavelength, smear) - own, 0) / m;
}
