#include "map/methods/bins.h"

#include <string.h>

enum { BINS_PER_THREAD = 4 }; /* Their maps are held until they can be added in order. */

struct bin_pass {
    const struct method_input *input;
    bin_function *map_bin;
    const void *shared;
    int first;
    double *maps; /* [bins][points] */
    _Atomic bool failed;
};

static void run_bin(void *data, int index, int worker) {
    (void)worker;
    struct bin_pass *pass = data;
    const struct map_task *task = pass->input->task;
    const struct focus *focus = &pass->input->beamformer->focus;
    int entries = focus->microphones * focus->microphones, own = pass->first + index;
    double *map = pass->maps + (size_t)index * focus->points;
    memset(map, 0, focus->points * sizeof *map);
    struct arena arena = {0};
    struct bin_work bin = {.task = task,
                           .beamformer = pass->input->beamformer,
                           .focus = focus,
                           .arena = &arena,
                           .matrix = COPY(&arena, task_matrix(task, own), entries),
                           .power = task_bin_power(task, own),
                           .wavelength = task_wavelength(task, own),
                           .shared = pass->shared};
    if (bin.matrix && bin.power > 0 && !task_cancelled(task)) {
        for (int i = 0; i < entries; i++) {
            bin.matrix[i] *= 1 / bin.power;
        }
        pass->map_bin(&bin, map);
    }
    if (arena.failed) {
        pass->failed = true;
    }
    arena_release(&arena);
}

bool sum_bins(const struct method_input *input, bin_function *map_bin, const void *shared,
              double *map) {
    const struct map_task *task = input->task;
    int points = input->beamformer->focus.points,
        most = min_int(task->band->count, BINS_PER_THREAD * task->threads);
    struct arena arena = {0};
    struct bin_pass pass = {.input = input,
                            .map_bin = map_bin,
                            .shared = shared,
                            .maps = NEW(&arena, double, (size_t)most *points)};
    pass.failed = arena.failed;
    for (; pass.first < task->band->count && !pass.failed; pass.first += most) {
        int bins = min_int(most, task->band->count - pass.first);
        parallel_for(task->threads, bins, run_bin, &pass);
        for (int bin = 0; bin < bins; bin++) {
            double scale =
                task_weight(task, pass.first + bin) * task_bin_power(task, pass.first + bin);
            for (int i = 0; i < points; i++) {
                map[i] += scale * pass.maps[(size_t)bin * points + i];
            }
        }
    }
    arena_release(&arena);
    return !pass.failed;
}

float *steer_all(const struct bin_work *bin, const struct focus *focus) {
    float *tiles = NEW(bin->arena, float, focus->tiles *focus_tile_size(focus));
    for (int tile = 0; tiles && tile < focus->tiles; tile++) {
        focus_steer(focus, tile, bin->wavelength, tiles + tile * focus_tile_size(focus));
    }
    return tiles;
}

static void measure_norms(const struct focus *focus, const float *tile, float *norms) {
    float sums[TILE] = {0};
    for (int row = 0; row < 2 * focus->rows; row++) {
#pragma omp simd
        for (int lane = 0; lane < TILE; lane++) {
            sums[lane] += tile[row * TILE + lane] * tile[row * TILE + lane];
        }
    }
    memcpy(norms, sums, sizeof sums);
}

/* A steering vector that gives true levels is h / h^H h, and so h is w / w^H w. */
float *transfer_all(const struct bin_work *bin) {
    const struct focus *focus = &bin->beamformer->true_level;
    float *tiles = steer_all(bin, focus);
    for (int index = 0; tiles && index < focus->tiles; index++) {
        float *tile = tiles + index * focus_tile_size(focus), scale[TILE];
        measure_norms(focus, tile, scale);
        for (int lane = 0; lane < TILE; lane++) {
            scale[lane] = scale[lane] > 0 ? 1 / scale[lane] : 0;
        }
        for (int row = 0; row < 2 * focus->rows; row++) {
#pragma omp simd
            for (int lane = 0; lane < TILE; lane++) {
                tile[row * TILE + lane] *= scale[lane];
            }
        }
    }
    return tiles;
}

float *pack_matrix(const struct bin_work *bin, double scale, bool keep_diagonal) {
    float *packed = NEW(bin->arena, float, focus_matrix_size(bin->focus));
    if (packed) {
        focus_pack_matrix(bin->focus, bin->matrix, scale, keep_diagonal, packed);
    }
    return packed;
}

float *beam_all(const struct bin_work *bin, const float *packed,
                void (*form)(int, const float *, const float *, float *), float **norms) {
    const struct focus *focus = bin->focus;
    float *tile = NEW(bin->arena, float, focus_tile_size(focus)),
          *values = NEW(bin->arena, float, focus->tiles *TILE);
    if (norms) {
        *norms = NEW(bin->arena, float, focus->tiles *TILE);
    }
    if (bin->arena->failed) {
        return NULL;
    }
    for (int index = 0; index < focus->tiles; index++) {
        focus_steer(focus, index, bin->wavelength, tile);
        form(focus->rows, packed, tile, values + index * TILE);
        if (norms) {
            measure_norms(focus, tile, *norms + index * TILE);
        }
    }
    return values;
}

double complex *eigenvectors(const struct bin_work *bin, int count, double *values) {
    int size = bin->focus->microphones;
    double complex *vectors = NEW(bin->arena, double complex, count *size);
    if (!vectors || !largest_eigenpairs(size, bin->matrix, count, values, vectors)) {
        bin->arena->failed = true;
        return NULL;
    }
    return vectors;
}

void form_all(const struct focus *focus, const float *packed, const float *tiles, float *values) {
    for (int tile = 0; tile < focus->tiles; tile++) {
        beam_kernels()->hermitian_form(focus->rows, packed, tiles + tile * focus_tile_size(focus),
                                       values + tile * TILE);
    }
}

void copy_lane(const struct focus *focus, const float *tiles, int point, double complex *vector) {
    const float *lane = lane_of(focus, tiles, point);
    for (int i = 0; i < focus->microphones; i++) {
        vector[i] = CMPLX(lane[2 * i * TILE], lane[(2 * i + 1) * TILE]);
    }
}

void pack_rank_one(const struct focus *focus, const double complex *vector, bool keep_diagonal,
                   struct rank_one *packed) {
    for (int i = 0; i < focus->rows; i++) {
        double complex entry = i < focus->microphones ? vector[i] : 0;
        packed->vector[2 * i] = (float)creal(entry);
        packed->vector[2 * i + 1] = (float)cimag(entry);
        packed->own[i] = keep_diagonal ? 0 : (float)norm2(entry);
    }
}

int highest_point(const float *values, int count) {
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
