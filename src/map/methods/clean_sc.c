/* CLEAN-SC (Sijtsma 2007), bin by bin, with Acoular's default gain and stopping rule. */
#include "map/methods/lattice.h"

/* The gain, the lag and the iterations are Acoular's defaults, so that the two compare. */
/* Each step removes this share of a peak. */
#define LOOP_GAIN 0.6
/* A map in single precision shows nothing below this share of its first peak. */
#define ROUNDING_FLOOR 1e-6
enum { STOP_LAG = 3, DIAGONAL_ITERATIONS = 20 };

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

static void remove_component(const struct bin_work *bin, const struct focus *focus,
                             const float *vectors, const double complex *component, double power,
                             float *dirty) {
    bool keep_diagonal = bin->beamformer->keep_diagonal;
    int size = bin->focus->microphones;
    for (int i = 0; i < size; i++) {
        double complex own = power * component[i];
        for (int j = 0; j < size; j++) {
            bin->matrix[i * size + j] -= own * conj(component[j]);
        }
        if (!keep_diagonal) {
            bin->matrix[i * size + i] = 0;
        }
    }
    struct rank_one packed;
    pack_rank_one(focus, component, keep_diagonal, &packed);
    float scale = (float)(power * beamformer_correction(bin->beamformer)), beam[TILE];
    const struct beam_kernels *kernels = beam_kernels();
    for (int tile = 0; tile < focus->tiles; tile++) {
        kernels->rank_one_form(focus->rows, packed.vector, packed.own,
                               vectors + tile * focus_tile_size(focus), beam);
        for (int i = 0; i < TILE; i++) {
            dirty[tile * TILE + i] -= scale * beam[i];
        }
    }
}

static void clean_bin(const struct bin_work *bin, double *map) {
    const struct lattice *lattice = bin->shared;
    const struct focus *focus = &lattice->focus;
    int size = focus->microphones;
    for (int i = 0; i < size && !bin->beamformer->keep_diagonal; i++) {
        bin->matrix[i * size + i] = 0;
    }
    double correction = beamformer_correction(bin->beamformer), scanned[2 * MAX_CHANNELS] = {0};
    const float *vectors = steer_all(bin, focus), *packed = pack_matrix(bin, correction, true);
    float *dirty = NEW(bin->arena, float, focus->tiles *TILE);
    struct climber climber = climber_create(bin);
    if (bin->arena->failed) {
        return;
    }
    form_all(focus, packed, vectors, dirty);
    for (int step = 0; step < 2 * size && !task_cancelled(bin->task); step++) {
        int index = highest_point(dirty, focus->points);
        /* The stopping rule needs the highest values of one set of points, so it reads the scan. */
        scanned[step] = dirty[index];
        if (!(scanned[step] > ROUNDING_FLOOR * scanned[0])) {
            return;
        }
        double complex w[MAX_CHANNELS], component[MAX_CHANNELS];
        double peak = scanned[step];
        if (lattice->index) {
            struct summit summit = climb(&climber, lattice, index, w);
            index = summit.index;
            peak = correction * summit.value;
        } else {
            copy_lane(focus, vectors, index, w);
        }
        if (!(peak > 0)) {
            return;
        }
        map[index] += LOOP_GAIN * peak;
        if (step > STOP_LAG && scanned[step] > scanned[step - STOP_LAG]) {
            return;
        }
        for (int i = 0; i < size; i++) {
            w[i] *= sqrt(correction);
        }
        coherent_component(bin->beamformer, bin->matrix, w, peak, component);
        remove_component(bin, focus, vectors, component, LOOP_GAIN * peak, dirty);
    }
}

bool clean_sc(const struct method_input *input, struct band_findings *findings) {
    struct arena arena = {0};
    struct lattice lattice;
    bool done = lattice_create(&arena, input, &lattice) &&
                sum_bins(input, clean_bin, &lattice, findings->map);
    arena_release(&arena);
    return done;
}
