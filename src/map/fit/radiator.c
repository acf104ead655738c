#include "map/fit/radiator.h"

#include "dsp/linalg.h"
#include "map/fit/tuning.h"

#include <string.h>

/* What blurring a point into a small patch leaves of its coherence between two places. */
static double blur(const struct fit_problem *problem, double apart) {
    return exp(-square(apart / (RADIATOR_BLUR * problem->aperture)) / 2);
}

static void add_outer_product(int size, double power, const double complex *vector,
                              double complex *matrix) {
    multiply(AS_IS, ADJOINT, size, size, 1, power, vector, vector, 1, matrix);
}

/* Covariances at the microphones, and the source's with its sound at the reference. */
struct wiener {
    int size;
    double complex *own, *all;               /* [size, size] */
    double complex *cross, *vector, *filter; /* [size] */
    double at_reference;
};

/* As a plain monopole, since its fitted directivity is only the mean of all bins. */
static void add_part(const struct case_fit *fit, const struct bin_powers *bin, int point,
                     bool with_ground, struct wiener *w) {
    const struct sound_field *field = fit->task.field;
    tyto_point position =
        point_position(&fit->selection->problem, &fit->selection->model.point[point]);
    double wavenumber = 2 * PI / bin->wavelength, energy = 0;
    double complex reference = 0;
    for (int i = 0; i <= w->size; i++) {
        tyto_point to = i < w->size ? field->array.position[i] : field->reference;
        double direct = fmax(i < w->size ? spreading_length(field, position, to)
                                         : reference_spreading(field, position),
                             1e-6);
        double complex sound = cexp(I * (wavenumber * path_length(field, position, to))) / direct;
        if (field->has_ground && (i < w->size || with_ground)) {
            double echo = path_length(field, mirrored(position, field->ground_y), to);
            sound += bin->reflection * cexp(I * (wavenumber * echo)) / echo;
        }
        *(i < w->size ? &w->vector[i] : &reference) = sound;
        energy += i < w->size ? 1 / square(direct) : 0;
    }
    if (field->sphere.radius > 0) {
        const struct paths *paths = &fit->selection->likelihood.paths;
        paths_steer(paths, point, bin->wavelength, 0, w->vector);
        reference = path_at_reference(&paths->direct[point], bin->wavelength);
        energy = w->size;
    }
    double power = bin->power[point] * w->size / energy;
    add_outer_product(w->size, power, w->vector, w->own);
    for (int i = 0; i < w->size; i++) {
        w->cross[i] += power * w->vector[i] * conj(reference);
    }
    w->at_reference += power * norm2(reference);
}

static void fill_covariances(const struct case_fit *fit, int source, int index, bool with_ground,
                             struct wiener *w) {
    const struct fit_problem *problem = &fit->selection->problem;
    const struct paths *paths = &fit->selection->likelihood.paths;
    const struct sound_field *field = fit->task.field;
    const struct bin_powers *bin = &fit->spectrum[index];
    int m = w->size;
    for (int j = 0; j < paths->count; j++) {
        if (fit->role[j].source == source && !fit->role[j].echo) {
            add_part(fit, bin, j, with_ground, w);
        } else {
            paths_steer(paths, j, bin->wavelength, bin->reflection, w->vector);
            add_outer_product(m, bin->power[j], w->vector, w->all);
        }
    }
    for (int i = 0; i < m * m; i++) {
        double phase = 2 * PI * problem->spacing[i] / bin->wavelength;
        w->own[i] *= blur(problem, problem->spacing[i]);
        w->all[i] += bin->noise * bin->diffuse * sin(phase) / phase;
    }
    for (int i = 0; i < m; i++) {
        w->cross[i] *= blur(problem, point_distance(field->array.position[i], field->reference));
        w->all[i * m + i] += bin->noise * (1 - bin->diffuse);
    }
}

/* A Wiener filter for the sound at the reference, which takes the source to be its blurred points.
 * What it passes of all else is taken off, and what it loses of the source is made good. */
double radiator_power(const struct case_fit *fit, int source, int index, bool with_ground,
                      double complex *scratch) {
    int m = fit->task.field->array.count, entries = m * m;
    const double complex *matrix = csm_matrix(fit->task.csm, index);
    struct wiener w = {.size = m,
                       .own = scratch,
                       .all = scratch + entries,
                       .cross = scratch + 2 * entries,
                       .vector = scratch + 2 * entries + m,
                       .filter = scratch + 2 * entries + 2 * m};
    memset(scratch, 0, radiator_scratch_size(m) * sizeof *scratch);
    fill_covariances(fit, source, index, with_ground, &w);
    double unused = 0;
    for (int i = 0; i < entries; i++) {
        w.all[i] += w.own[i];
    }
    bool regular = invert_positive(m, w.all, &unused);
    multiply(AS_IS, AS_IS, m, 1, m, 1, w.all, w.cross, 0, w.filter);
    multiply(AS_IS, AS_IS, m, 1, m, 1, w.own, w.filter, 0, w.vector);
    double passed = real_dot(w.filter, w.vector, m),
           others = real_dot(w.filter, w.cross, m) - passed;
    /* The weights do not shape the filter, as they are low just where the radiator's beam falls. */
    const struct fit_problem *problem = &fit->selection->problem;
    const struct bin_powers *bin = &fit->spectrum[index];
    const double *weight = problem->bin[problem_nearest_bin(problem, index)].weight;
    for (int i = 0; i < m; i++) {
        others +=
            norm2(w.filter[i]) * bin->noise * (1 - bin->diffuse) * (1 / square(weight[i]) - 1);
    }
    multiply(AS_IS, AS_IS, m, 1, m, 1, matrix, w.filter, 0, w.vector);
    return regular && passed > 0
               ? fmax((real_dot(w.filter, w.vector, m) - others) / passed, square(MODEL_ERROR)) *
                     w.at_reference
               : w.at_reference;
}
