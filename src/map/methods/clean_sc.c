/* CLEAN-SC (Sijtsma 2007), bin by bin, with Acoular's default gain and stopping rule. */
#include "map/methods/method.h"

#include "base/parallel.h"
#include "dsp/linalg.h"

#include <string.h>

/* The gain, the lag and the iterations are Acoular's defaults, so that the two compare. */
#define LOOP_GAIN 0.6       /* of a peak, that each step removes */
#define ROUNDING_FLOOR 1e-6 /* of the first peak: all that a single-precision map can show */
enum { STOP_LAG = 3, DIAGONAL_ITERATIONS = 20 };

struct cleaned_point {
    int index;
    double power;
};

struct clean_worker {
    float *vectors, *packed, *dirty;
    double complex *matrix; /* row-major: what is left to clean */
};

struct cleaning {
    const struct map_task *task;
    const struct beamformer *beamformer;
    struct clean_worker *workers;
    int max_steps;
    struct cleaned_point *steps; /* [bins][max_steps] */
};

static int highest(const float *values, int count) {
    float top = values[0];
#pragma omp simd reduction(max : top)
    for (int i = 0; i < count; i++) {
        top = values[i] > top ? values[i] : top;
    }
    int index = 0;
    while (values[index] < top) {
        index++;
    }
    return index;
}

/* The transfer vector of what is coherent with the peak, whose steering vector is w. */
static void coherent_component(const struct beamformer *beamformer, const double complex *matrix,
                               const double complex *w, double peak, double complex *component) {
    int size = beamformer->focus.microphones;
    double complex response[MAX_CHANNELS];
    for (int i = 0; i < size; i++) {
        double complex sum = 0;
        for (int j = 0; j < size; j++) {
            sum += matrix[i * size + j] * w[j];
        }
        response[i] = sum / peak;
        component[i] = beamformer->keep_diagonal ? response[i] : w[i];
    }
    /* Without the diagonal, the component is given implicitly, by a fixed point. */
    for (int round = 0; round < DIAGONAL_ITERATIONS && !beamformer->keep_diagonal; round++) {
        double own_share = 0;
        for (int i = 0; i < size; i++) {
            own_share += norm2(component[i]) * norm2(w[i]);
        }
        double scale = 1 / sqrt(1 + own_share);
        for (int i = 0; i < size; i++) {
            component[i] = (response[i] + norm2(component[i]) * w[i]) * scale;
        }
    }
}

static void remove_component(const struct beamformer *beamformer, const struct clean_worker *own,
                             const double complex *component, double power) {
    const struct focus *focus = &beamformer->focus;
    int size = focus->microphones;
    float vector[2 * MAX_CHANNELS], diagonal[MAX_CHANNELS], beam[TILE];
    memset(vector, 0, 2 * focus->rows * sizeof *vector);
    memset(diagonal, 0, focus->rows * sizeof *diagonal);
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++) {
            own->matrix[i * size + j] -= power * component[i] * conj(component[j]);
        }
        vector[2 * i] = (float)creal(component[i]);
        vector[2 * i + 1] = (float)cimag(component[i]);
        if (!beamformer->keep_diagonal) {
            own->matrix[i * size + i] = 0;
            diagonal[i] = (float)norm2(component[i]);
        }
    }
    float scale = (float)(power * beamformer_correction(beamformer));
    const struct beam_kernels *kernels = beam_kernels();
    for (int tile = 0; tile < focus->tiles; tile++) {
        kernels->rank_one_form(focus->rows, vector, diagonal,
                               own->vectors + tile * focus_tile_size(focus), beam);
        for (int i = 0; i < TILE; i++) {
            own->dirty[tile * TILE + i] -= scale * beam[i];
        }
    }
}

/* Fills the worker with the bin's matrix at unit power, its steering vectors and its map. */
static void start_bin(const struct cleaning *cleaning, const struct clean_worker *own, int bin,
                      double power) {
    const struct beamformer *beamformer = cleaning->beamformer;
    const struct focus *focus = &beamformer->focus;
    const double complex *matrix = task_matrix(cleaning->task, bin);
    int size = focus->microphones;
    for (int i = 0; i < size * size; i++) {
        own->matrix[i] = matrix[i] * (1 / power);
    }
    for (int i = 0; i < size && !beamformer->keep_diagonal; i++) {
        own->matrix[i * size + i] = 0;
    }
    focus_pack_matrix(focus, own->matrix, beamformer_correction(beamformer), true, own->packed);
    for (int tile = 0; tile < focus->tiles; tile++) {
        float *vectors = own->vectors + tile * focus_tile_size(focus);
        focus_steer(focus, tile, task_wavelength(cleaning->task, bin), vectors);
        beam_kernels()->hermitian_form(focus->rows, own->packed, vectors, own->dirty + tile * TILE);
    }
}

static void clean_bin(void *data, int bin, int worker) {
    const struct cleaning *cleaning = data;
    const struct focus *focus = &cleaning->beamformer->focus;
    const struct clean_worker *own = &cleaning->workers[worker];
    double power = task_bin_power(cleaning->task, bin);
    if (!(power > 0) || task_cancelled(cleaning->task)) {
        return;
    }
    start_bin(cleaning, own, bin, power);
    struct cleaned_point *steps = cleaning->steps + (size_t)bin * cleaning->max_steps;
    double root_correction = sqrt(beamformer_correction(cleaning->beamformer));
    for (int step = 0; step < cleaning->max_steps && !task_cancelled(cleaning->task); step++) {
        int index = highest(own->dirty, focus->points);
        double peak = own->dirty[index], found = LOOP_GAIN * peak * power;
        if (!(found > ROUNDING_FLOOR * steps[0].power)) {
            return;
        }
        steps[step] = (struct cleaned_point){index, found};
        if (step > STOP_LAG && found > steps[step - STOP_LAG].power) {
            return;
        }
        const float *lane = own->vectors + index / TILE * focus_tile_size(focus) + index % TILE;
        double complex w[MAX_CHANNELS], component[MAX_CHANNELS];
        for (int i = 0; i < focus->microphones; i++) {
            w[i] = root_correction * (lane[2 * i * TILE] + I * lane[(2 * i + 1) * TILE]);
        }
        coherent_component(cleaning->beamformer, own->matrix, w, peak, component);
        remove_component(cleaning->beamformer, own, component, LOOP_GAIN * peak);
    }
}

bool clean_sc(const struct method_input *input, struct band_findings *findings) {
    const struct map_task *task = input->task;
    const struct beamformer *beamformer = input->beamformer;
    const struct focus *focus = &beamformer->focus;
    int bins = task->band->count, workers = min_int(task->threads, bins);
    int max_steps = 2 * focus->microphones;
    struct arena scratch = {0};
    struct cleaning cleaning = {
        .task = task,
        .beamformer = beamformer,
        .workers = NEW(&scratch, struct clean_worker, workers),
        .max_steps = max_steps,
        .steps = NEW(&scratch, struct cleaned_point, (size_t)bins * max_steps),
    };
    for (int i = 0; i < workers && !scratch.failed; i++) {
        cleaning.workers[i] = (struct clean_worker){
            .vectors = NEW(&scratch, float, focus->tiles *focus_tile_size(focus)),
            .packed = NEW(&scratch, float, focus_matrix_size(focus)),
            .dirty = NEW(&scratch, float, focus->tiles *TILE),
            .matrix = NEW(&scratch, double complex, focus->microphones * focus->microphones),
        };
    }
    bool allocated = !scratch.failed;
    if (allocated) {
        parallel_for(workers, bins, clean_bin, &cleaning);

        for (int i = 0; i < bins * max_steps; i++) {
            const struct cleaned_point *step = &cleaning.steps[i];
            findings->map[step->index] += task_weight(task, i / max_steps) * step->power;
        }
    }
    arena_release(&scratch);
    return allocated;
}
