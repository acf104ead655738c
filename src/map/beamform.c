#include "map/beamform.h"

#include "base/parallel.h"
#include "map/raster.h"

#include <string.h>

enum {
    BINS_PER_PASS = 16, /* their matrices stay in the cache while the tiles go by */
    MAX_PEAKS = 20
};

bool beamformer_create(struct arena *arena, const struct sound_field *field,
                       const struct grid *grid, const tyto_map_options *options,
                       bool with_transfers, struct beamformer *beamformer) {
    *beamformer = (struct beamformer){.grid = *grid,
                                      .keep_diagonal = options->keep_diagonal,
                                      .gamma = fmax(options->gamma, 1),
                                      .modes = max_int(options->modes, 1),
                                      .iterations = options->iterations};
    tyto_point *points = grid_points(arena, grid);
    for (int i = 0; points && i < grid_size(grid); i++) {
        if (is_beyond_horizon(grid, grid_node(grid, i))) {
            points[i] = field->reference; /* That gets a zero vector. */
        }
    }
    if (!points || !focus_create(arena, field, points, grid_size(grid), options->steering,
                                 &beamformer->focus)) {
        return false;
    }
    if (with_transfers && options->steering != TYTO_STEERING_TRUE_LEVEL) {
        return focus_create(arena, field, points, grid_size(grid), TYTO_STEERING_TRUE_LEVEL,
                            &beamformer->true_level);
    }
    beamformer->true_level = beamformer->focus;
    return true;
}

struct pass {
    const struct map_task *task;
    const struct focus *focus;
    int bins;
    double wavelength[BINS_PER_PASS], scale[BINS_PER_PASS];
    float *matrices, *vectors;
    double *map;
};

static void beamform_tile(void *data, int tile, int worker) {
    const struct pass *pass = data;
    const struct focus *focus = pass->focus;
    if (task_cancelled(pass->task)) {
        return;
    }
    float *vectors = pass->vectors + worker * focus_tile_size(focus), values[TILE];
    int points = min_int(TILE, focus->points - tile * TILE);
    for (int bin = 0; bin < pass->bins; bin++) {
        focus_steer(focus, tile, pass->wavelength[bin], vectors);
        beam_kernels()->hermitian_form(focus->rows, pass->matrices + bin * focus_matrix_size(focus),
                                       vectors, values);
        for (int i = 0; i < points; i++) {
            pass->map[tile * TILE + i] += values[i] > 0 ? pass->scale[bin] * values[i] : 0;
        }
    }
}

bool delay_and_sum(const struct map_task *task, const struct beamformer *beamformer, double *map) {
    const struct focus *focus = &beamformer->focus;
    int bins = task->band->count;
    struct arena scratch = {0};
    struct pass pass = {
        .task = task,
        .focus = focus,
        .matrices = NEW(&scratch, float, min_int(bins, BINS_PER_PASS) * focus_matrix_size(focus)),
        .vectors = NEW(&scratch, float, task->threads *focus_tile_size(focus)),
        .map = map,
    };
    bool allocated = !scratch.failed;
    memset(map, 0, focus->points * sizeof *map);
    for (int first = 0; allocated && first < bins && !task_cancelled(task);
         first += BINS_PER_PASS) {
        pass.bins = min_int(BINS_PER_PASS, bins - first);
        for (int i = 0; i < pass.bins; i++) {
            /* Scaled to unit power, any level fits single precision. */
            double power = task_bin_power(task, first + i);
            focus_pack_matrix(focus, task_matrix(task, first + i), power > 0 ? 1 / power : 0,
                              beamformer->keep_diagonal,
                              pass.matrices + i * focus_matrix_size(focus));
            pass.wavelength[i] = task_wavelength(task, first + i);
            pass.scale[i] =
                power * task_weight(task, first + i) * beamformer_correction(beamformer);
        }
        parallel_for(task->threads, focus->tiles, beamform_tile, &pass);
    }
    arena_release(&scratch);
    return allocated;
}

bool list_peaks(struct arena *arena, const struct grid *grid, const double *map,
                struct source_list *sources) {
    int peaks[MAX_PEAKS], count = map_peaks(arena, grid, map, MAX_PEAKS, peaks);
    *sources = (struct source_list){.source = NEW(arena, tyto_source, count)};
    for (int i = 0; sources->source && i < count && map[peaks[i]] >= 0.1 * map[peaks[0]]; i++) {
        sources->source[sources->count++] =
            (tyto_source){.position = grid_point(grid, peaks[i]), .power = map[peaks[i]]};
    }
    return !arena->failed;
}

bool list_nonzero_points(struct arena *arena, const struct grid *grid, const double *map,
                         struct source_list *sources) {
    int count = 0;
    for (int index = 0; index < grid_size(grid); index++) {
        count += map[index] > 0;
    }
    *sources = (struct source_list){.source = NEW(arena, tyto_source, count)};
    for (int index = 0; sources->source && index < grid_size(grid); index++) {
        if (map[index] > 0) {
            sources->source[sources->count++] =
                (tyto_source){.position = grid_point(grid, index), .power = map[index]};
        }
    }
    return sources->source != NULL;
}
