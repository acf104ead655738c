#include "map/fit/likelihood.h"

#include "base/parallel.h"
#include "dsp/linalg.h"
#include "map/fit/tuning.h"

#include <string.h>

/* M microphones and J points. With B = (H^H H + noise / power)^-1, the Woodbury identity gives
 * P = (I - H B H^H) / noise, and P H = H B / power. */
struct workspace {
    double complex *basis;     /* [M, J + unknowns]: H and its derivatives */
    double complex *whitened;  /* the same size: P times the basis */
    double complex *filter;    /* [M, J]: H B */
    double complex *response;  /* [M, J]: C H B */
    double complex *small;     /* up to [J + unknowns, J + unknowns] */
    double complex *square[3]; /* [M, M] */
};

bool likelihood_create(struct arena *arena, const struct fit_problem *problem,
                       struct likelihood *likelihood) {
    size_t m = problem->microphones, j = problem->capacity, columns = j * (1 + AXES);
    likelihood->problem = problem;
    likelihood->workspaces = NEW(arena, struct workspace, problem->workers);
    paths_create(arena, problem, &likelihood->paths);
    for (int i = 0; i < problem->workers && !arena->failed; i++) {
        double complex *scratch = problem_scratch(problem, i);
        likelihood->workspaces[i] = (struct workspace){
            .basis = NEW(arena, double complex, m *columns),
            .whitened = NEW(arena, double complex, m *columns),
            .filter = NEW(arena, double complex, m *j),
            .response = NEW(arena, double complex, m *j),
            .small = NEW(arena, double complex, columns *columns),
            .square = {scratch, scratch + m * m, scratch + 2 * m * m},
        };
    }
    return !arena->failed;
}

void likelihood_steer(const struct likelihood *likelihood, const struct fit_bin *bin,
                      double complex *vectors) {
    const struct paths *paths = &likelihood->paths;
    int m = likelihood->problem->microphones;
    for (int j = 0; j < paths->count; j++, vectors += m) {
        paths_steer(paths, j, bin->wavelength, paths->reflection, vectors);
        for (int i = 0; i < m; i++) {
            vectors[i] *= bin->weight[i];
        }
    }
}

static void fill_steering(const struct likelihood *likelihood, const struct workspace *w,
                          const struct fit_bin *bin) {
    int m = likelihood->problem->microphones;
    likelihood_steer(likelihood, bin, bin->diffuse > 0 ? w->whitened : w->basis);
    if (bin->diffuse > 0) {
        multiply(AS_IS, AS_IS, m, likelihood->paths.count, m, 1, bin->filter, w->whitened, 0,
                 w->basis);
    }
}

static void fill_derivatives(const struct likelihood *likelihood, const struct workspace *w,
                             const struct fit_bin *bin, const struct unknowns *unknowns) {
    int m = likelihood->problem->microphones;
    double complex *derivatives = w->basis + m * likelihood->paths.count,
                   *plain = bin->diffuse > 0 ? w->whitened : derivatives;
    for (int first = 0, end = 0; first < unknowns->count; first = end) {
        while (end < unknowns->count && unknowns->point[end] == unknowns->point[first]) {
            end++;
        }
        paths_differentiate(&likelihood->paths, bin, unknowns->point[first], unknowns->axis + first,
                            end - first, plain + first * m);
    }
    if (bin->diffuse > 0) {
        multiply(AS_IS, AS_IS, m, unknowns->count, m, 1, bin->filter, plain, 0, derivatives);
    }
}

/* Fills H, the filter and its response. Returns log det R, or infinity. */
static double build_filter(const struct likelihood *likelihood, const struct workspace *w,
                           const struct fit_bin *bin, const struct fit_levels *levels) {
    int m = likelihood->problem->microphones, count = likelihood->paths.count;
    fill_steering(likelihood, w, bin);
    multiply(ADJOINT, AS_IS, count, count, m, 1, w->basis, w->basis, 0, w->small);
    double log_determinant = (m - count) * log(levels->noise), of_small = 0;
    for (int j = 0; j < count; j++) {
        w->small[j * count + j] += levels->noise / levels->power[j];
        log_determinant += log(levels->power[j]);
    }
    bool regular = invert_positive(count, w->small, &of_small);
    multiply(AS_IS, AS_IS, m, count, count, 1, w->basis, w->small, 0, w->filter);
    multiply(AS_IS, AS_IS, m, count, m, 1, bin->matrix, w->filter, 0, w->response);
    return regular ? log_determinant + of_small : INFINITY;
}

/* Sets the cost, and returns tr(P C). */
static double evaluate(const struct likelihood *likelihood, const struct workspace *w,
                       const struct fit_bin *bin, struct fit_levels *levels) {
    int m = likelihood->problem->microphones;
    double log_determinant = build_filter(likelihood, w, bin, levels);
    double captured = real_dot(w->basis, w->response, m * likelihood->paths.count);
    double whitened_trace = (real_trace(bin->matrix, m) - captured) / levels->noise;
    levels->cost = isfinite(log_determinant) ? log_determinant + whitened_trace : INFINITY;
    return whitened_trace;
}

static void whiten_steering(const struct likelihood *likelihood, const struct workspace *w,
                            const struct fit_levels *levels) {
    int m = likelihood->problem->microphones;
    for (int j = 0; j < likelihood->paths.count; j++) {
        for (int i = j * m; i < (j + 1) * m; i++) {
            w->whitened[i] = w->filter[i] * (1 / levels->power[j]);
        }
    }
}

/* Completes the basis, and P times it. */
static void whiten_basis(const struct likelihood *likelihood, const struct workspace *w,
                         const struct fit_bin *bin, const struct unknowns *unknowns,
                         const struct fit_levels *levels) {
    int m = likelihood->problem->microphones, count = likelihood->paths.count, size = m * count,
        others = unknowns->count;
    fill_derivatives(likelihood, w, bin, unknowns);
    whiten_steering(likelihood, w, levels);
    memcpy(w->whitened + size, w->basis + size, sizeof *w->basis * m * others);
    multiply(ADJOINT, AS_IS, count, others, m, 1, w->basis, w->basis + size, 0, w->small);
    multiply(AS_IS, AS_IS, m, others, count, -1 / levels->noise, w->filter, w->small,
             1 / levels->noise, w->whitened + size);
}

/* Entry (a, b) is tr(P dR/da P dR/db). `gram` is basis^H P basis. */
static void fill_fisher(const double complex *gram, const double *power, int count,
                        const struct unknowns *unknowns, double *fisher) {
    int size = count + unknowns->count;
    for (int a = 0; a < size; a++) {
        int i = a < count ? a : unknowns->point[a - count];
        for (int b = a; b < count; b++) {
            fisher[a * size + b] = norm2(gram[b + a * size]);
        }
        for (int b = max_int(a, count); b < size; b++) {
            int j = unknowns->point[b - count];
            double complex both = gram[j + i * size], crossed = gram[b + i * size];
            fisher[a * size + b] = a < count ? 2 * power[j] * creal(crossed * conj(both))
                                             : 2 * power[i] * power[j] *
                                                   creal(conj(crossed) * gram[j + a * size] +
                                                         conj(both) * gram[b + a * size]);
        }
    }
}

void likelihood_score(const struct likelihood *likelihood, const struct unknowns *unknowns, int bin,
                      int worker, struct fit_levels *levels, struct bin_system *system) {
    const struct workspace *w = &likelihood->workspaces[worker];
    const struct fit_bin *data = &likelihood->problem->bin[bin];
    int m = likelihood->problem->microphones, count = likelihood->paths.count,
        size = count + unknowns->count;
    double whitened_trace = evaluate(likelihood, w, data, levels);
    whiten_basis(likelihood, w, data, unknowns, levels);
    multiply(ADJOINT, AS_IS, size, size, m, 1, w->whitened, w->basis, 0, w->small);
    fill_fisher(w->small, levels->power, count, unknowns, system->fisher);

    /* The gradient by a parameter a is tr((P - P C P) dR/da). */
    double trace_p = m, trace_pcp = whitened_trace, overlap = 0;
    for (int a = 0; a < size; a++) {
        int j = a < count ? a : unknowns->point[a - count];
        double power = levels->power[j], expected = creal(w->small[a + j * size]);
        double seen = real_dot(w->whitened + a * m, w->response + j * m, m) / power;
        system->descent[a] = (a < count ? 1 : 2 * power) * (seen - expected);
        if (a < count) {
            trace_p -= power * expected;
            trace_pcp -= power * seen;
            overlap += real_dot(w->whitened + j * m, w->filter + j * m, m);
        }
    }
    system->noise_step = (trace_pcp - trace_p) / (trace_p / levels->noise - overlap);
}

void likelihood_split_descent(const struct likelihood *likelihood, const struct unknowns *unknowns,
                              int bin, int worker, const struct fit_levels *levels, double *parts) {
    const struct workspace *w = &likelihood->workspaces[worker];
    const struct fit_bin *data = &likelihood->problem->bin[bin];
    int m = likelihood->problem->microphones, count = likelihood->paths.count;
    build_filter(likelihood, w, data, levels);
    whiten_basis(likelihood, w, data, unknowns, levels);

    /* What is coherent with each point, less all that the points could make of it. */
    double complex *error = w->response;
    for (int i = 0; i < m * count; i++) {
        error[i] -= levels->power[i / m] * w->basis[i];
    }
    multiply(ADJOINT, AS_IS, count, count, m, 1, w->basis, error, 0, w->small);
    multiply(AS_IS, AS_IS, m, count, count, -1, w->filter, w->small, 1, error);
    for (int a = 0; a < unknowns->count; a++) {
        const double complex *derivative = w->whitened + (count + a) * m;
        for (int i = 0; i < m; i++) {
            parts[a * m + i] = 2 * creal(conj(derivative[i]) * error[unknowns->point[a] * m + i]);
        }
    }
}

/* Leaves P C in square[0]. */
static void whiten_matrix(const struct likelihood *likelihood, const struct workspace *w,
                          const struct fit_bin *bin, double noise) {
    int m = likelihood->problem->microphones;
    memcpy(w->square[0], bin->matrix, sizeof(double complex) * m * m);
    multiply(AS_IS, ADJOINT, m, m, likelihood->paths.count, -1 / noise, w->basis, w->response,
             1 / noise, w->square[0]);
}

void likelihood_residual(const struct likelihood *likelihood, int bin, int worker,
                         const struct fit_levels *levels, const double complex **inverse,
                         const double complex **sandwich) {
    const struct workspace *w = &likelihood->workspaces[worker];
    const struct fit_bin *data = &likelihood->problem->bin[bin];
    int m = likelihood->problem->microphones, count = likelihood->paths.count;
    build_filter(likelihood, w, data, levels);
    whiten_matrix(likelihood, w, data, levels->noise);
    multiply(AS_IS, AS_IS, m, count, m, 1, w->square[0], w->filter, 0, w->response);
    multiply(AS_IS, ADJOINT, m, m, count, -1, w->response, w->basis, 1, w->square[0]);
    multiply(AS_IS, ADJOINT, m, m, count, -1, w->filter, w->basis, 0, w->square[1]);
    for (int i = 0; i < m; i++) {
        w->square[1][i * m + i] += 1;
    }
    for (int side = 0; side < 2; side++) {
        double complex *matrix = w->square[side];
        if (data->diffuse > 0) {
            multiply(AS_IS, AS_IS, m, m, m, 1, matrix, data->filter, 0, w->square[2]);
            multiply(ADJOINT, AS_IS, m, m, m, 1, data->filter, w->square[2], 0, matrix);
        }
        for (int i = 0; i < m; i++) {
            for (int j = 0; j < m; j++) {
                matrix[i * m + j] *= data->weight[i] * data->weight[j];
            }
        }
    }
    *sandwich = w->square[0];
    *inverse = w->square[1];
}

/* Writes H^H P H and H^H (P C P - P) H. The filter must be built. */
static void fill_excess(const struct likelihood *likelihood, const struct workspace *w,
                        const struct fit_levels *levels, double complex *expected,
                        double complex *excess) {
    int m = likelihood->problem->microphones, count = likelihood->paths.count;
    whiten_steering(likelihood, w, levels);
    multiply(ADJOINT, AS_IS, count, count, m, 1, w->whitened, w->basis, 0, expected);
    multiply(ADJOINT, AS_IS, count, count, m, 1, w->whitened, w->response, 0, excess);
    for (int j = 0; j < count; j++) {
        for (int i = j * count; i < (j + 1) * count; i++) {
            excess[i] = excess[i] * (1 / levels->power[j]) - expected[i];
        }
    }
}

void likelihood_excess(const struct likelihood *likelihood, int bin, int worker,
                       const struct fit_levels *levels, double *expected, double complex *excess) {
    const struct workspace *w = &likelihood->workspaces[worker];
    int count = likelihood->paths.count;
    build_filter(likelihood, w, &likelihood->problem->bin[bin], levels);
    fill_excess(likelihood, w, levels, w->small, excess);
    for (int j = 0; j < count; j++) {
        expected[j] = creal(w->small[j * count + j]);
    }
}

/* tr(matrix^2) */
static double trace_of_square(const double complex *matrix, int size) {
    double sum = 0;
    for (int i = 0; i < size; i++) {
        sum += creal(matrix[i * size + i] * matrix[i * size + i]);
        for (int j = 0; j < i; j++) {
            sum += 2 * creal(matrix[i * size + j] * matrix[j * size + i]);
        }
    }
    return sum;
}

/* The part of the misfit that coherence between the points would explain. */
static double coherent_misfit(const struct likelihood *likelihood, const struct workspace *w,
                              const struct fit_levels *levels) {
    int count = likelihood->paths.count;
    double complex *expected = w->small, *excess = expected + count * count,
                   *ratio = excess + count * count;
    double unused = 0;
    fill_excess(likelihood, w, levels, expected, excess);
    for (int j = 0; j < count; j++) {
        expected[j * count + j] *= 1 + 1e-6;
    }
    if (!invert_positive(count, expected, &unused)) {
        return 0;
    }
    multiply(AS_IS, AS_IS, count, count, count, 1, expected, excess, 0, ratio);
    return trace_of_square(ratio, count);
}

/* With K independent samples, each entry of the whitened C - R has the variance 1 / K. Read
 * backwards, the misfit gives K. So it is the number of blocks for the microphones' own noise, a
 * few for a room's answer to a noise, and one for its answer to a tone or for a transfer error. */
static double count_samples(const struct likelihood *likelihood, const struct workspace *w,
                            const struct fit_bin *bin, const struct fit_levels *levels) {
    int m = likelihood->problem->microphones, count = likelihood->paths.count;
    whiten_matrix(likelihood, w, bin, levels->noise);
    for (int i = 0; i < m; i++) {
        w->square[0][i * m + i] -= 1;
    }
    double misfit = trace_of_square(w->square[0], m) - 2 * levels->coherence;
    double stated = likelihood->problem->task->csm->snapshots;
    double most = stated > 0 ? stated : 1 / DIAGONAL_LOAD;
    return 1 / fmax(misfit / (square(m) - square(count) - 1), 1 / most);
}

struct assessment {
    const struct likelihood *likelihood;
    struct fit_model *model;
};

static void assess_bin(void *data, int bin, int worker) {
    const struct assessment *assessment = data;
    const struct likelihood *likelihood = assessment->likelihood;
    const struct workspace *w = &likelihood->workspaces[worker];
    const struct fit_bin *own = &likelihood->problem->bin[bin];
    struct fit_levels *levels = &assessment->model->levels[bin];
    evaluate(likelihood, w, own, levels);
    levels->coherence = coherent_misfit(likelihood, w, levels) / 2;
    levels->samples = count_samples(likelihood, w, own, levels);
}

void model_assess(struct likelihood *likelihood, struct fit_model *model) {
    paths_trace(&likelihood->paths, model);
    parallel_for(likelihood->problem->workers, likelihood->problem->bins, assess_bin,
                 &(struct assessment){.likelihood = likelihood, .model = model});
}
