/* The likelihood fit's derivatives against finite differences, and its cost against dense algebra.
 */
#include "check.h"
#include "dsp/linalg.h"
#include "map/fit/noise.h"
#include "map/fit/refine.h"

enum { MICROPHONES = 21, POINTS = 3, ENTRIES = MICROPHONES * MICROPHONES };
#define HERTZ 900.0

struct setup {
    struct arena arena;
    struct sound_field field;
    struct csm csm;
    struct map_task task;
    struct fit_problem problem;
    struct likelihood likelihood;
    struct refiner refiner;
    struct fit_model model;
};

/* A diffuse field, with one noisy microphone and a random wave on top. */
static void fill_matrix(struct setup *s, struct random *random) {
    const tyto_point *at = s->field.array.position;
    double complex wave[MICROPHONES];
    for (int i = 0; i < MICROPHONES; i++) {
        wave[i] = 0.3 * CMPLX(random_uniform(random, -1, 1), random_uniform(random, -1, 1));
    }
    for (int i = 0; i < ENTRIES; i++) {
        int row = i / MICROPHONES, column = i % MICROPHONES;
        double phase = 2 * PI * HERTZ / s->field.speed * point_distance(at[row], at[column]);
        s->csm.matrix[i] = wave[row] * conj(wave[column]) +
                           (row != column ? sin(phase) / phase : 1.3 + 20 * (row == 4));
    }
}

static void fill_model(struct setup *s, struct random *random) {
    s->model = model_create(&s->arena);
    for (int j = 0; j < POINTS; j++) {
        struct fit_point point = {.freed = (1 << POINT_AXES) - 1};
        for (int axis = 0; axis < POINT_AXES; axis++) {
            point.value[axis] = plain_value(axis) + random_uniform(random, -0.4, 0.4);
        }
        model_add(&s->problem, &s->model, point);
        s->model.levels[0].power[j] = random_uniform(random, 0.1, 0.4);
    }
    const unsigned axes[POINTS] = {~0U, ~0U, ~0U};
    refiner_free(&s->refiner, POINTS, axes);
}

static void set_up(struct setup *s, bool ground) {
    static const bool asked = true;
    static double hertz = HERTZ;
    struct random random = random_create(1, ground);
    *s = (struct setup){.field = {.speed = 343,
                                  .mach = {ground ? 0 : 0.1, 0, 0},
                                  .has_ground = ground,
                                  .ground_y = -0.9}};
    s->field.array = (struct geometry){.count = MICROPHONES,
                                       .position = NEW(&s->arena, tyto_point, MICROPHONES)};
    for (int i = 0; i < MICROPHONES; i++) {
        s->field.array.position[i] = (tyto_point){random_uniform(&random, -0.3, 0.3),
                                                  random_uniform(&random, -0.3, 0.3), 0.002 * i};
    }
    s->csm = (struct csm){.channels = MICROPHONES,
                          .bins = 1,
                          .frequency = &hertz,
                          .matrix = NEW(&s->arena, double complex, ENTRIES)};
    fill_matrix(s, &random);
    s->task = (struct map_task){
        .field = &s->field, .csm = &s->csm, .asked = &asked, .z = 1, .threads = 1};
    assert_true(problem_create(&s->arena, &s->task, &s->problem) &&
                likelihood_create(&s->arena, &s->problem, &s->likelihood) &&
                refiner_create(&s->arena, &s->likelihood, 1, &s->refiner));
    fill_model(s, &random);
    assert_true(weigh_microphones(&s->arena, &s->likelihood, &s->model));
    fit_diffuse_field(&s->likelihood, &s->model);
    assert_true(s->problem.bin[0].diffuse > 0);
}

static double cost_with(struct setup *s, double *value, double change) {
    double before = *value;
    *value += change;
    model_assess(&s->likelihood, &s->model);
    *value = before;
    return s->model.levels[0].cost;
}

static double descent_along(struct setup *s, double *value) {
    const double step = 1e-6;
    return (cost_with(s, value, -step) - cost_with(s, value, step)) / (2 * step);
}

static void descents_are_the_costs_slopes(void **state) {
    (void)state;
    static struct setup s;
    for (int ground = 0; ground < 2; ground++) {
        set_up(&s, ground);
        const struct unknowns *unknowns = &s.refiner.unknowns;
        struct bin_system *system = s.refiner.at_model;
        paths_trace(&s.likelihood.paths, &s.model);
        likelihood_score(&s.likelihood, unknowns, 0, 0, s.model.levels, system);
        for (int j = 0; j < POINTS; j++) {
            assert_near(system->descent[j], descent_along(&s, &s.model.levels[0].power[j]), 1e-6);
        }
        double by_reflection = 0;
        for (int a = 0; a < unknowns->count; a++) {
            double descent = system->descent[POINTS + a];
            if (unknowns->axis[a] == AXIS_REFLECTION) {
                by_reflection += descent;
            } else {
                double *value = &s.model.point[unknowns->point[a]].value[unknowns->axis[a]];
                assert_near(descent, descent_along(&s, value), 1e-6);
            }
        }
        assert_near(by_reflection, descent_along(&s, &s.model.reflection), 1e-6);
        arena_release(&s.arena);
    }
}

static void the_cost_is_that_of_the_dense_model(void **state) {
    (void)state;
    static struct setup s;
    set_up(&s, true);
    const struct fit_bin *bin = s.problem.bin;
    double complex plain[MICROPHONES * POINTS], whitened[MICROPHONES * POINTS],
        dense[ENTRIES] = {0};
    model_assess(&s.likelihood, &s.model);
    likelihood_steer(&s.likelihood, bin, plain);
    multiply(AS_IS, AS_IS, MICROPHONES, POINTS, MICROPHONES, 1, bin->filter, plain, 0, whitened);
    for (int j = 0; j < POINTS; j++) {
        const double complex *vector = whitened + j * MICROPHONES;
        multiply(AS_IS, ADJOINT, MICROPHONES, MICROPHONES, 1, s.model.levels[0].power[j], vector,
                 vector, 1, dense);
    }
    for (int i = 0; i < MICROPHONES; i++) {
        dense[i * MICROPHONES + i] += s.model.levels[0].noise;
    }
    double log_determinant = 0;
    assert_true(invert_positive(MICROPHONES, dense, &log_determinant));
    assert_near(s.model.levels[0].cost, log_determinant + real_dot(dense, bin->matrix, ENTRIES),
                1e-9);
    arena_release(&s.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(descents_are_the_costs_slopes),
        cmocka_unit_test(the_cost_is_that_of_the_dense_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
