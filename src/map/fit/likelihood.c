#include "map/fit/likelihood.h"

#include "base/beam_kernels.h"
#include "base/parallel.h"
#include "dsp/linalg.h"

#include <string.h>

/* M microphones and J sources. With B = (H^H H + noise / power)^-1, the Woodbury identity gives
 * P = R^-1 = (I - H B H^H) / noise, and P H = H B / power. */
struct workspace {
    double complex *basis;     /* [M, 3J]: H and its derivatives along x and y */
    double complex *whitened;  /* [M, 3J]: P times the basis */
    double complex *filter;    /* [M, J]: H B */
    double complex *response;  /* [M, J]: C H B */
    double complex *small;     /* up to [3J, 3J] */
    double complex *square[2]; /* [M, M] */
};

bool likelihood_create(struct arena *arena, const struct fit_problem *problem,
                       struct likelihood *likelihood) {
    size_t m = problem->microphones, j = problem->capacity;
    *likelihood = (struct likelihood){
        .problem = problem,
        .paths = {.length = NEW(arena, double, m *j),
                  .gain = NEW(arena, double, m *j),
                  .length_slope = {NEW(arena, double, m *j), NEW(arena, double, m *j)},
                  .log_gain_slope = {NEW(arena, double, m *j), NEW(arena, double, m *j)}},
        .workspaces = NEW(arena, struct workspace, problem->workers),
    };
    for (int i = 0; i < problem->workers && !arena->failed; i++) {
        likelihood->workspaces[i] = (struct workspace){
            .basis = NEW(arena, double complex, m * 3 * j),
            .whitened = NEW(arena, double complex, m * 3 * j),
            .filter = NEW(arena, double complex, m *j),
            .response = NEW(arena, double complex, m *j),
            .small = NEW(arena, double complex, 9 * j * j),
            .square = {NEW(arena, double complex, m *m), NEW(arena, double complex, m *m)},
        };
    }
    return !arena->failed;
}

static void remove_weighted_mean(double *values, const double *gain, int count) {
    double mean = 0;
    for (int i = 0; i < count; i++) {
        mean += values[i] * square(gain[i]);
    }
    for (int i = 0; i < count; i++) {
        values[i] -= mean / count;
    }
}

void likelihood_place(struct likelihood *likelihood, const struct fit_model *model) {
    const struct sound_field *field = likelihood->problem->task->field;
    struct paths *paths = &likelihood->paths;
    int m = field->array.count;
    paths->count = model->count;
    for (int j = 0; j < model->count; j++) {
        double energy = 0;
        for (int i = 0, at = j * m; i < m; i++, at++) {
            tyto_point source = model->position[j], microphone = field->array.position[i];
            tyto_point slope = path_gradient(source, microphone, field->mach);
            paths->length[at] = path_length(source, microphone, field->mach);
            paths->gain[at] = 1 / paths->length[at];
            paths->length_slope[0][at] = slope.x;
            paths->length_slope[1][at] = slope.y;
            paths->log_gain_slope[0][at] = -slope.x * paths->gain[at];
            paths->log_gain_slope[1][at] = -slope.y * paths->gain[at];
            energy += square(paths->gain[at]);
        }
        double *gain = paths->gain + j * m, scale = sqrt(m / energy);
        for (int i = 0; i < m; i++) {
            gain[i] *= scale;
        }
        for (int axis = 0; axis < 2; axis++) {
            remove_weighted_mean(paths->length_slope[axis] + j * m, gain, m);
            remove_weighted_mean(paths->log_gain_slope[axis] + j * m, gain, m);
        }
    }
}

/* The real part of a^H b. */
static double real_dot(const double complex *a, const double complex *b, int count) {
    const double *x = (const double *)a, *y = (const double *)b;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < 2 * count; i++) {
        sum += x[i] * y[i];
    }
    return sum;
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
    beam_kernels()->phasors(m * count, paths->length, paths->gain, -wavelength, w->basis);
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
    double wavenumber = 2 * PI / wavelength;
    for (int axis = 0; axis < 2; axis++) {
        double complex *derivative = w->basis + (axis + 1) * size;
        for (int i = 0; i < size; i++) {
            derivative[i] = w->basis[i] * CMPLX(paths->log_gain_slope[axis][i],
                                                wavenumber * paths->length_slope[axis][i]);
        }
    }
    for (int j = 0; j < count; j++) {
        for (int i = j * m; i < (j + 1) * m; i++) {
            w->whitened[i] = w->filter[i] * (1 / levels->power[j]);
        }
    }
    memcpy(w->whitened + size, w->basis + size, 2 * size * sizeof *w->basis);
    multiply(ADJOINT, AS_IS, count, 2 * count, m, 1, w->basis, w->basis + size, 0, w->small);
    multiply(AS_IS, AS_IS, m, 2 * count, count, -1 / levels->noise, w->filter, w->small,
             1 / levels->noise, w->whitened + size);
    multiply(ADJOINT, AS_IS, 3 * count, 3 * count, m, 1, w->whitened, w->basis, 0, w->small);
}

/* Entry (a, b) is tr(P dR/da P dR/db). */
static void fill_fisher(const double complex *gram, const double *power, int count,
                        double *fisher) {
    int size = 3 * count;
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
    int m = likelihood->problem->microphones, count = likelihood->paths.count, size = 3 * count;
    double whitened_trace = evaluate(likelihood, w, bin, levels);
    whiten_basis(likelihood, w, likelihood->problem->bin[bin].wavelength, levels);
    fill_fisher(w->small, levels->power, count, system->fisher);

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

/* Errors in a source's transfer function do not raise the rank of C, but the sources that would
 * mimic those errors raise the model's. So a model's eigenvalues beyond C's rank have to be small
 * enough to hide among those of the noise. */
static bool fits_within_rank(const struct likelihood *likelihood, const struct workspace *w,
                             const struct fit_bin *bin, const struct fit_levels *levels) {
    int m = likelihood->problem->microphones, count = likelihood->paths.count;
    double snapshots = likelihood->problem->task->spectra->snapshots;
    if (count <= bin->rank || (snapshots > 0 && snapshots <= bin->rank)) {
        return true;
    }
    multiply(ADJOINT, AS_IS, count, count, m, 1, w->basis, w->basis, 0, w->small);
    for (int i = 0; i < count * count; i++) {
        w->small[i] *= sqrt(levels->power[i / count] * levels->power[i % count]);
    }
    double values[FIT_MAX_SOURCES];
    return hermitian_eigenvalues(count, w->small, values) &&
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
    levels->within_rank = fits_within_rank(likelihood, w, &likelihood->problem->bin[bin], levels);
}

void model_assess(struct likelihood *likelihood, struct fit_model *model) {
    likelihood_place(likelihood, model);
    parallel_for(likelihood->problem->workers, likelihood->problem->bins, assess_bin,
                 &(struct assessment){likelihood, model});
}

/* The part of tr(matrix) that lies in the span of the model's steering vectors. */
static double trace_in_span(struct likelihood *likelihood, const struct fit_model *model,
                            double wavelength, const double complex *matrix) {
    const struct workspace *w = &likelihood->workspaces[0];
    struct fit_levels strong = {.noise = 1e-9};
    for (int j = 0; j < model->count; j++) {
        strong.power[j] = 1;
    }
    likelihood_place(likelihood, model);
    build_filter(likelihood, w, wavelength, matrix, &strong);
    return real_dot(w->basis, w->response, likelihood->problem->microphones * model->count);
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
    likelihood_place(likelihood, model);
    for (int j = 0; j < model->count; j++) {
        const double *length = paths->length + j * m;
        beam_kernels()->phasors(m, length, paths->gain + j * m, -wavelength, w->basis);
        double power = model_source_power(problem, model, j);
        for (int b = 0; b < m; b++) {
            for (int a = 0; a < m; a++) {
                double lag = fabs(length[a] - length[b]) * (1 / (speed * spectra->block_seconds));
                double loss = lag * (spectra->lag_loss.linear + lag * spectra->lag_loss.quadratic);
                smear[a + b * m] -= power * loss * w->basis[a] * conj(w->basis[b]);
            }
        }
    }
    double own = trace_in_span(likelihood, model, wavelength, smear);
    return fmax(trace_in_span(likelihood, other, wavelength, smear) - own, 0) / m;
}
