#include "map/fit/paths.h"

#include "base/beam_kernels.h"

static struct path_set create_set(struct arena *arena, size_t size) {
    double *values = NEW(arena, double, 8 * size);
    struct path_set set = {0};
    for (int axis = 0; values && axis < 3; axis++) {
        set.length = values;
        set.gain = values + size;
        set.length_slope[axis] = values + (2 + axis) * size;
        set.log_gain_slope[axis] = values + (5 + axis) * size;
    }
    return set;
}

struct paths paths_create(struct arena *arena, const struct fit_problem *problem) {
    size_t size = (size_t)problem->microphones * problem->capacity;
    struct paths paths = {.problem = problem, .direct = create_set(arena, size)};
    if (problem->shared > 0) {
        paths.echo = create_set(arena, size);
        paths.ground_slope = NEW(arena, double, size);
    }
    return paths;
}

/* `turn` is -1 for a source that is mirrored in the ground. */
static void trace_source(const struct fit_problem *problem, tyto_point source, double turn, int at,
                         const struct path_set *set) {
    int m = problem->microphones;
    double slopes[3 * MAX_CHANNELS], inverse[MAX_CHANNELS];
    trace_paths(problem->task->field, source, set->length + at, slopes);
#pragma omp simd
    for (int i = 0; i < m; i++) {
        inverse[i] = 1 / set->length[at + i];
        set->gain[at + i] = problem->weight[i] * inverse[i];
    }
    for (int axis = 0; axis < problem->axes; axis++) {
        double sign = axis == 1 ? turn : 1;
#pragma omp simd
        for (int i = 0; i < m; i++) {
            set->length_slope[axis][at + i] = sign * slopes[axis * m + i];
            set->log_gain_slope[axis][at + i] = -sign * slopes[axis * m + i] * inverse[i];
        }
    }
}

static void remove_mean(double *direct, double *echo, const double *gain, int count) {
    double mean = 0;
#pragma omp simd reduction(+ : mean)
    for (int i = 0; i < count; i++) {
        mean += direct[i] * square(gain[i]);
    }
    mean /= count;
    for (int i = 0; i < count; i++) {
        direct[i] -= mean;
    }
    for (int i = 0; echo && i < count; i++) {
        echo[i] -= mean;
    }
}

void paths_trace(struct paths *paths, const struct fit_model *model) {
    const struct fit_problem *problem = paths->problem;
    const struct path_set *direct = &paths->direct,
                          *echo = problem->shared > 0 ? &paths->echo : NULL;
    int m = problem->microphones;
    paths->count = model->count;
    paths->reflection = model->reflection;
    for (int j = 0, at = 0; j < model->count; j++, at += m) {
        trace_source(problem, model->position[j], 1, at, direct);
        double energy = 0;
        for (int i = at; i < at + m; i++) {
            energy += square(direct->gain[i]);
        }
        double scale = paths->scale[j] = sqrt(m / energy);
        for (int i = at; i < at + m; i++) {
            direct->gain[i] *= scale;
        }
        if (echo) {
            trace_source(problem, mirrored(model->position[j], model->ground_y), -1, at, echo);
            for (int i = at; i < at + m; i++) {
                echo->gain[i] *= scale;
                paths->ground_slope[i] = -2 * echo->length_slope[1][i];
            }
        }
        for (int axis = 0; axis < problem->axes; axis++) {
            remove_mean(direct->length_slope[axis] + at,
                        echo ? echo->length_slope[axis] + at : NULL, direct->gain + at, m);
            remove_mean(direct->log_gain_slope[axis] + at,
                        echo ? echo->log_gain_slope[axis] + at : NULL, direct->gain + at, m);
        }
    }
}

void paths_steer(const struct paths *paths, double wavelength, double complex *vectors,
                 double complex *echoes) {
    int size = paths->problem->microphones * paths->count;
    beam_kernels()->phasors(size, paths->direct.length, paths->direct.gain, -wavelength, vectors);
    if (paths->problem->shared > 0) {
        beam_kernels()->phasors(size, paths->echo.length, paths->echo.gain, -wavelength, echoes);
        for (int i = 0; i < size; i++) {
            vectors[i] += paths->reflection * echoes[i];
        }
    }
}

void paths_differentiate(const struct paths *paths, double wavelength,
                         const double complex *vectors, const double complex *echoes,
                         double complex *derivatives) {
    const struct fit_problem *problem = paths->problem;
    const struct path_set *direct = &paths->direct, *echo = &paths->echo;
    int size = problem->microphones * paths->count, echoing = problem->shared > 0 ? size : 0;
    double k = 2 * PI / wavelength;
    for (int axis = 0; axis < problem->axes; axis++, derivatives += size) {
        for (int i = 0; i < size; i++) {
            derivatives[i] = vectors[i] * CMPLX(direct->log_gain_slope[axis][i],
                                                k * direct->length_slope[axis][i]);
        }
        for (int i = 0; i < echoing; i++) {
            derivatives[i] +=
                paths->reflection * echoes[i] *
                CMPLX(echo->log_gain_slope[axis][i] - direct->log_gain_slope[axis][i],
                      k * (echo->length_slope[axis][i] - direct->length_slope[axis][i]));
        }
    }
    for (int i = 0; i < echoing; i++) {
        derivatives[i] = echoes[i];
        if (problem->shared > 1) {
            derivatives[size + i] = paths->reflection * paths->ground_slope[i] * echoes[i] *
                                    CMPLX(-1 / echo->length[i], k);
        }
    }
}
