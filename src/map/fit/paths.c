#include "map/fit/paths.h"

#include "base/beam_kernels.h"

#include <string.h>

/* This least distance in metres keeps a point on a microphone finite. */
#define TOUCHING_M 1e-6

static void create_paths(struct arena *arena, const struct fit_problem *problem,
                         struct path *paths) {
    size_t size = problem->microphones, rows = 2 + 2 * POINT_AXES;
    double *values = NEW(arena, double, problem->capacity *rows *size);
    for (int j = 0; values && j < problem->capacity; j++, values += rows * size) {
        paths[j].length = values;
        paths[j].gain = values + size;
        for (int axis = 0; axis < POINT_AXES; axis++) {
            paths[j].gain_slope[axis] = values + (2 + 2 * axis) * size;
            paths[j].length_slope[axis] = values + (3 + 2 * axis) * size;
        }
    }
}

void paths_create(struct arena *arena, const struct fit_problem *problem, struct paths *paths) {
    *paths = (struct paths){.problem = problem};
    create_paths(arena, problem, paths->direct);
    if (problem->task->field->has_ground) {
        create_paths(arena, problem, paths->echo);
    }
}

/* Gives the point's directivity towards a place on the array, and its slope along each axis. */
static inline double directivity(const struct fit_problem *problem, const struct fit_point *point,
                                 tyto_point place, double slope[POINT_AXES]) {
    double x = (place.x - problem->centre.x) / problem->aperture,
           y = (place.y - problem->centre.y) / problem->aperture;
    slope[AXIS_TILT_X] = x;
    slope[AXIS_TILT_Y] = y;
    slope[AXIS_BEAMING] = 4 * (x * x + y * y - problem->mean_square_radius);
    slope[AXIS_OVAL_PLUS] = 4 * (x * x - y * y);
    slope[AXIS_OVAL_CROSS] = 8 * x * y;
    double gain = 1;
    for (int axis = AXIS_TILT_X; axis < POINT_AXES; axis++) {
        gain += point->value[axis] * slope[axis];
    }
    return gain;
}

/* Nothing is known of the directivity beyond the array. */
static double directivity_at_reference(const struct fit_problem *problem,
                                       const struct fit_point *point) {
    tyto_point reference = problem->task->field->reference;
    double unused[POINT_AXES];
    return point_distance(reference, problem->centre) < 0.6 * problem->aperture
               ? directivity(problem, point, reference, unused)
               : 1;
}

static void trace_path(const struct fit_problem *problem, const struct fit_point *point,
                       bool reflected, struct path *path) {
    const struct sound_field *field = problem->task->field;
    int m = problem->microphones;
    tyto_point position = point_position(problem, point),
               from = reflected ? mirrored(position, field->ground_y) : position;
    double to_centre = path_length(field, position, problem->centre), slopes[3 * MAX_CHANNELS];
    tyto_point move[3];
    point_slopes(problem, point, move);
    double turn = reflected ? -1 : 1;
    trace_paths(field, from, path->length, slopes);
    trace_spreading(field, from, path->length, slopes, path->gain);
    for (int i = 0; i < m; i++) {
        double slope[POINT_AXES], spreading = 1 / fmax(path->gain[i], TOUCHING_M);
        double gain = spreading * directivity(problem, point, field->array.position[i], slope);
        tyto_point gradient = {slopes[i], turn * slopes[m + i], slopes[2 * m + i]};
        for (int axis = 0; axis <= AXIS_INVERSE_RANGE; axis++) {
            slope[axis] = point_dot(move[axis], gradient);
        }
        for (int axis = 0; axis < POINT_AXES; axis++) {
            bool moves = axis <= AXIS_INVERSE_RANGE;
            path->gain_slope[axis][i] = slope[axis] * spreading * (moves ? -gain : 1);
            path->length_slope[axis][i] = moves ? slope[axis] : 0;
        }
        path->gain[i] = gain;
        path->length[i] -= to_centre;
    }
    double to_reference = path_length(field, from, field->reference);
    path->reference_length = to_reference - to_centre;
    path->reference_gain = directivity_at_reference(problem, point) /
                           fmax(reference_spreading(field, from), TOUCHING_M);
}

/* The lengths are those of a plane wave in free field, from the sphere's centre. */
static void trace_on_sphere(const struct fit_problem *problem, const struct fit_point *point,
                            struct path *path) {
    const struct sound_field *field = problem->task->field;
    tyto_point line = point_minus(point_position(problem, point), problem->centre), move[3];
    point_slopes(problem, point, move);
    for (int i = 0; i < problem->microphones; i++) {
        tyto_point inward =
            point_scaled(point_unit(point_minus(field->array.position[i], field->sphere.centre)),
                         -field->sphere.radius / point_length(line));
        path->length[i] = point_dot(inward, line);
        path->gain[i] = 1;
        path->length_slope[AXIS_X][i] = point_dot(inward, move[AXIS_X]);
        path->length_slope[AXIS_Y][i] = point_dot(inward, move[AXIS_Y]);
    }
    path->reference_gain = 1;
    path->sphere_radius = field->sphere.radius;
}

/* Writes the vector, and each entry's derivative by its length. */
static void steer_on_sphere(const struct path *path, int m, double wavelength,
                            double complex *vector, double complex *slope) {
    struct sphere_wave wave = sphere_wave(path->sphere_radius, wavelength);
    for (int i = 0; i < m; i++) {
        vector[i] = conj(sphere_wave_at(&wave, -path->length[i] / path->sphere_radius, &slope[i]));
        slope[i] = -conj(slope[i]) / path->sphere_radius;
    }
}

/* What normalising takes out of each slope: the change of the mean gain, and of the mean length. */
struct normalisation {
    double scale, gain_slope[POINT_AXES], length_slope[POINT_AXES];
};

static struct normalisation measure(const struct path *path, int m) {
    double energy = 1e-300;
    for (int i = 0; i < m; i++) {
        energy += square(path->gain[i]);
    }
    struct normalisation found = {.scale = sqrt(m / energy)};
    for (int axis = 0; axis < POINT_AXES; axis++) {
        double gain = 0, length = 0;
#pragma omp simd reduction(+ : gain, length)
        for (int i = 0; i < m; i++) {
            gain += path->gain[i] * path->gain_slope[axis][i];
            length += square(path->gain[i]) * path->length_slope[axis][i];
        }
        found.gain_slope[axis] = gain / energy;
        found.length_slope[axis] = length / energy;
    }
    return found;
}

static void normalise(const struct normalisation *by, int m, struct path *path) {
    for (int i = 0; i < m; i++) {
        path->gain[i] *= by->scale;
    }
    for (int axis = 0; axis < POINT_AXES; axis++) {
        double *gain = path->gain_slope[axis], *length = path->length_slope[axis];
#pragma omp simd
        for (int i = 0; i < m; i++) {
            gain[i] = by->scale * gain[i] - by->gain_slope[axis] * path->gain[i];
            length[i] = (length[i] - by->length_slope[axis]) * path->gain[i];
        }
    }
    path->reference_gain *= by->scale;
}

static bool same_values(const struct fit_point *a, const struct fit_point *b) {
    for (int axis = 0; axis < POINT_AXES; axis++) {
        if (a->value[axis] != b->value[axis]) {
            return false;
        }
    }
    return a->relief == b->relief;
}

void paths_trace(struct paths *paths, const struct fit_model *model) {
    const struct fit_problem *problem = paths->problem;
    paths->count = model->count;
    paths->reflection = model->reflection;
    for (int j = 0; j < model->count; j++) {
        const struct fit_point *point = &model->point[j];
        if (same_values(point, &paths->traced[j])) {
            continue;
        }
        paths->traced[j] = *point;
        if (problem->task->field->sphere.radius > 0) {
            trace_on_sphere(problem, point, &paths->direct[j]);
            continue;
        }
        trace_path(problem, point, false, &paths->direct[j]);
        struct normalisation by = measure(&paths->direct[j], problem->microphones);
        normalise(&by, problem->microphones, &paths->direct[j]);
        if (problem->task->field->has_ground) {
            trace_path(problem, point, true, &paths->echo[j]);
            normalise(&by, problem->microphones, &paths->echo[j]);
        }
    }
}

void paths_steer(const struct paths *paths, int point, double wavelength, double reflection,
                 double complex *vector) {
    int m = paths->problem->microphones;
    const struct path *direct = &paths->direct[point], *echo = &paths->echo[point];
    if (direct->sphere_radius > 0) {
        double complex unused[MAX_CHANNELS];
        steer_on_sphere(direct, m, wavelength, vector, unused);
        return;
    }
    beam_kernels()->phasors(m, direct->length, direct->gain, -wavelength, vector);
    if (echo->length) {
        double complex reflected[MAX_CHANNELS];
        beam_kernels()->phasors(m, echo->length, echo->gain, -wavelength, reflected);
        for (int i = 0; i < m; i++) {
            vector[i] += reflection * reflected[i];
        }
    }
}

static void add_derivative(const struct path *path, enum axis axis, int m, double wavenumber,
                           double factor, const double complex *phasor, double complex *vector) {
    const double *gain = path->gain_slope[axis], *length = path->length_slope[axis];
    for (int i = 0; i < m; i++) {
        vector[i] += phasor[i] * CMPLX(factor * gain[i], factor * wavenumber * length[i]);
    }
}

void paths_differentiate(const struct paths *paths, const struct fit_bin *bin, int point,
                         const enum axis *axes, int count, double complex *vectors) {
    int m = paths->problem->microphones;
    const struct path *direct = &paths->direct[point], *echo = &paths->echo[point];
    double complex phasor[MAX_CHANNELS], reflected[MAX_CHANNELS];
    if (direct->sphere_radius > 0) {
        steer_on_sphere(direct, m, bin->wavelength, reflected, phasor);
        for (int i = 0; i < m * count; i++) {
            vectors[i] =
                bin->weight[i % m] * phasor[i % m] * direct->length_slope[axes[i / m]][i % m];
        }
        return;
    }
    double wavenumber = 2 * PI / bin->wavelength;
    beam_kernels()->phasors(m, direct->length, bin->weight, -bin->wavelength, phasor);
    if (echo->length) {
        beam_kernels()->phasors(m, echo->length, bin->weight, -bin->wavelength, reflected);
    }
    memset(vectors, 0, sizeof *vectors * m * count);
    for (int a = 0; a < count; a++, vectors += m) {
        if (axes[a] != AXIS_REFLECTION) {
            add_derivative(direct, axes[a], m, wavenumber, 1, phasor, vectors);
        }
        if (echo->length && axes[a] != AXIS_REFLECTION) {
            add_derivative(echo, axes[a], m, wavenumber, paths->reflection, reflected, vectors);
        }
        for (int i = 0; echo->length && axes[a] == AXIS_REFLECTION && i < m; i++) {
            vectors[i] = echo->gain[i] * reflected[i];
        }
    }
}

double complex path_at_reference(const struct path *path, double wavelength) {
    if (path->sphere_radius > 0) {
        return sphere_wave(path->sphere_radius, wavelength).free_field;
    }
    return path->reference_gain * cexp(I * (2 * PI * path->reference_length / wavelength));
}

double smear_share(const struct paths *paths, int point) {
    const struct map_task *task = paths->problem->task;
    const struct lag_loss *loss = &task->csm->lag_loss;
    const double *length = paths->direct[point].length, *gain = paths->direct[point].gain;
    int m = paths->problem->microphones;
    double sum = 0, block_m = task->field->speed * task->csm->block_seconds;
    for (int a = 0; a < m && block_m > 0; a++) {
        for (int b = 0; b < a; b++) {
            double lag = fabs(length[a] - length[b]) / block_m;
            sum += 2 * square(gain[a] * gain[b]) *
                   fmin(lag * (loss->linear + lag * loss->quadratic), 0.5);
        }
    }
    return sum / square(m);
}
