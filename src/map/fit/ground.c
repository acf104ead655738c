#include "map/fit/ground.h"

#include "base/beam_kernels.h"
#include "dsp/linalg.h"

#define LEAST_LEFT 0.04 /* of the power, beyond the noise, for a search to be worth while */
#define LEAST_REFLECTION 0.25
#define LEAST_ECHO 0.03 /* of a source's power */
#define FARTHEST 1.5    /* distances of the plane, from the array's edge */
#define STEP 0.06       /* wavelengths */
enum { MOST_BINS = 6, MOST_SOURCES = 4, MOST_STEPS = 2000 };

/* Some of the strongest sources in some bins: each one's vector, and what is coherent with it. */
struct probe {
    const struct fit_problem *problem;
    int bins, sources;
    double wavelength[MOST_BINS];
    tyto_point position[MOST_SOURCES];
    double scale[MOST_SOURCES];
    double power[MOST_BINS][MOST_SOURCES];
    double complex *rest; /* [bins][sources][M]: the coherent part, less the direct sound */
};

static void steer_at(const struct probe *p, int source, tyto_point point, double *length,
                     double *gain) {
    const struct sound_field *field = p->problem->task->field;
    for (int i = 0; i < p->problem->microphones; i++) {
        length[i] = path_length(field, point, field->array.position[i]);
        gain[i] = p->scale[source] * p->problem->weight[i] / length[i];
    }
}

static void choose_sources(struct selection *s, const struct fit_model *model, struct probe *p) {
    double below = INFINITY;
    paths_trace(&s->likelihood.paths, model);
    for (; p->sources < min_int(model->count, MOST_SOURCES); p->sources++) {
        int next = 0;
        double most = 0;
        for (int j = 0; j < model->count; j++) {
            double power = model_source_power(p->problem, model, j);
            next = power < below && power > most ? j : next;
            most = power < below ? fmax(most, power) : most;
        }
        below = most;
        p->position[p->sources] = model->position[next];
        p->scale[p->sources] = s->likelihood.paths.scale[next];
    }
}

/* C h gives all that is coherent with the beam towards h. */
static void find_rests(struct arena *arena, struct probe *p) {
    int m = p->problem->microphones, n = p->sources;
    double complex *h = NEW(arena, double complex, 2 * m * n), *filter = h + m * n;
    p->rest = NEW(arena, double complex, p->bins *n *m);
    for (int b = 0; b < p->bins && !arena->failed; b++) {
        const struct fit_bin *bin =
            &p->problem->bin[(2 * b + 1) * p->problem->bins / (2 * p->bins)];
        double length[MAX_CHANNELS], gain[MAX_CHANNELS];
        double complex *rest = p->rest + b * n * m;
        p->wavelength[b] = bin->wavelength;
        for (int j = 0; j < n; j++) {
            steer_at(p, j, p->position[j], length, gain);
            beam_kernels()->phasors(m, length, gain, -bin->wavelength, h + j * m);
        }
        for (int i = 0; i < m * n; i++) {
            filter[i] = h[i] / m;
        }
        multiply(AS_IS, AS_IS, m, n, m, 1, bin->matrix, filter, 0, rest);
        for (int j = 0; j < n; j++) {
            double power = p->power[b][j] = real_dot(filter + j * m, rest + j * m, m);
            for (int i = j * m; i < (j + 1) * m; i++) {
                rest[i] -= power * h[i];
            }
        }
    }
}

/* Gives the share of the sources' power that the best reflection at this height would explain. */
static double echo_share(const struct probe *p, double ground_y, double *reflection) {
    int m = p->problem->microphones;
    double length[MAX_CHANNELS], gain[MAX_CHANNELS], along = 0, size = 0, total = 0;
    double complex echo[MAX_CHANNELS];
    for (int j = 0; j < p->sources; j++) {
        steer_at(p, j, mirrored(p->position[j], ground_y), length, gain);
        for (int b = 0; b < p->bins; b++) {
            beam_kernels()->phasors(m, length, gain, -p->wavelength[b], echo);
            along += p->power[b][j] * real_dot(echo, p->rest + (b * p->sources + j) * m, m);
            size += square(p->power[b][j]) * real_dot(echo, echo, m);
            total += square(p->power[b][j]) * m;
        }
    }
    *reflection = along / size;
    return along > 0 ? square(along) / (size * total) : 0;
}

bool suspect_ground(struct arena *arena, struct selection *s, const struct fit_model *model,
                    struct fit_model *ground) {
    const struct fit_problem *problem = &s->problem;
    const struct geometry *array = &problem->task->field->array;
    if (problem->shared > 0 || model->count == 0 ||
        (misfit_share(problem, model) < LEAST_LEFT && model->count <= problem->rank)) {
        return false;
    }
    struct probe p = {.problem = problem, .bins = min_int(problem->bins, MOST_BINS)};
    choose_sources(s, model, &p);
    find_rests(arena, &p);
    double reach = FARTHEST * fabs(problem->task->z), best = LEAST_ECHO;
    int steps = (int)fmin(reach / (STEP * problem->bin[problem->bins - 1].wavelength), MOST_STEPS);
    ground->reflection = 0;
    for (int side = -1; side <= 1 && !arena->failed; side += 2) {
        double edge = side * p.position[0].y;
        for (int i = 0; i < array->count; i++) {
            edge = fmax(edge, side * array->position[i].y);
        }
        for (int step = 0; step < steps; step++) {
            double height = side * (edge + reach * step / steps), reflection = 0,
                   share = echo_share(&p, height, &reflection);
            if (share > best) {
                best = share;
                *ground = (struct fit_model){.reflection = fmin(reflection, 1), .ground_y = height};
            }
        }
    }
    return ground->reflection > LEAST_REFLECTION;
}
