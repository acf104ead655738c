#include "map/beamform.h"

#include "map/broadband.h"
#include "map/raster.h"

enum { MAX_PEAKS = 20 };

bool beamformer_create(struct arena *arena, const struct sound_field *field,
                       const struct grid *grid, const tyto_map_options *options,
                       bool with_transfers, struct beamformer *beamformer) {
    *beamformer =
        (struct beamformer){.grid = *grid,
                            .keep_diagonal = options->keep_diagonal,
                            .is_default_grid = !grid->surface && options->grid_step_m == 0 &&
                                               options->grid_points[0] == 0,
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

bool delay_and_sum(const struct map_task *task, const struct beamformer *beamformer, double *map) {
    const struct focus *focus = &beamformer->focus;
    struct arena arena = {0};
    double unit = 0;
    struct broadband work = {.task = task,
                             .focus = focus,
                             .term = band_terms(&arena, task, &unit),
                             .terms = task->band->count,
                             .keep_diagonal = beamformer->keep_diagonal,
                             .clips = true};
    float *sums = NEW(&arena, float, focus->tiles *TILE);
    bool summed = !arena.failed && sum_broadband(&work, sums);
    for (int i = 0; summed && i < focus->points; i++) {
        map[i] = unit * beamformer_correction(beamformer) * sums[i];
    }
    arena_release(&arena);
    return summed;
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
