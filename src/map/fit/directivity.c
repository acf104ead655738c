#include "map/fit/directivity.h"

#include "dsp/linalg.h"

#include <string.h>

#define ALONE_BEAMS 1.5
#define SMOOTH_SHARE 0.7 /* of the gains' variance; random errors leave the polynomial far less */
#define LEAST_FACTOR 1.1
#define LEAST_SNAPSHOTS 30
enum { TERMS = 6, LEAST_MICROPHONES = 16, MOST_BINS = 8 };

static void polynomial(tyto_point at, double *term) {
    const double terms[TERMS] = {1, at.x, at.y, at.x * at.x, at.x * at.y, at.y * at.y};
    memcpy(term, terms, sizeof terms);
}

static bool can_be_measured(const struct fit_problem *problem, const struct fit_model *model,
                            int source) {
    const struct map_task *task = problem->task;
    const struct geometry *array = &task->field->array;
    bool can = problem->shared == 0 && array->count >= LEAST_MICROPHONES &&
               model->count <= problem->rank &&
               (task->spectra->snapshots == 0 || task->spectra->snapshots >= LEAST_SNAPSHOTS) &&
               point_distance(task->field->reference, geometry_centroid(array)) <
                   geometry_aperture(array) / 4;
    double beam = beam_width(task->field, task->z, problem->frequency);
    for (int j = 0; j < model->count && can; j++) {
        can = j == source ||
              point_distance(model->position[j], model->position[source]) > ALONE_BEAMS * beam;
    }
    return can;
}

/* The size of the source's measured transfer over its model's, averaged over some bins. */
static void measure_gains(const struct likelihood *likelihood, const struct fit_model *model,
                          int source, double *gain) {
    const struct fit_problem *problem = likelihood->problem;
    int tried = min_int(problem->bins, MOST_BINS);
    double total = 1e-300;
    for (int part = 0; part < tried; part++) {
        int bin = (2 * part + 1) * problem->bins / (2 * tried);
        double complex ratio[MAX_CHANNELS];
        double weight = problem->bin[bin].scale * model->levels[bin].power[source];
        likelihood_signature(likelihood, bin, 0, &model->levels[bin], source, ratio);
        for (int i = 0; i < problem->microphones; i++) {
            gain[i] += weight * sqrt(norm2(ratio[i]));
        }
        total += weight;
    }
    for (int i = 0; i < problem->microphones; i++) {
        gain[i] /= total;
    }
}

double directivity_at_reference(const struct likelihood *likelihood, const struct fit_model *model,
                                int source) {
    const struct sound_field *field = likelihood->problem->task->field;
    if (!can_be_measured(likelihood->problem, model, source)) {
        return 1;
    }
    double gain[MAX_CHANNELS] = {0}, normal[TERMS * TERMS] = {0}, right[TERMS] = {0}, squares = 0;
    measure_gains(likelihood, model, source, gain);
    for (int i = 0; i < field->array.count; i++) {
        double term[TERMS];
        polynomial(point_minus(field->array.position[i], field->reference), term);
        for (int a = 0; a < TERMS * TERMS; a++) {
            normal[a] += term[a / TERMS] * term[a % TERMS];
            right[a / TERMS] += a % TERMS == 0 ? term[a / TERMS] * gain[i] : 0;
        }
        squares += square(gain[i]);
    }
    /* A ring has no middle, so the polynomial would be free there. */
    double fourth = normal[3 * TERMS + 3] + normal[5 * TERMS + 5],
           level = square(right[0]) / normal[0], smooth = 0;
    if (!eliminate(TERMS, TERMS, normal, right) || normal[TERMS * TERMS - 1] < 0.02 * fourth) {
        return 1;
    }
    for (int a = 1; a < TERMS; a++) {
        smooth += square(right[a]) / normal[a * TERMS + a];
    }
    back_substitute(TERMS, TERMS, normal, right);
    double factor = square(right[0]);
    return smooth > SMOOTH_SHARE * (squares - level) && fmax(factor, 1 / factor) > LEAST_FACTOR
               ? factor
               : 1;
}
