#include "map/band_map.h"

#include "dsp/bicubic.h"
#include "map/broadband.h"

enum {
    POINTS_PER_BEAM = 5, /* Interpolation is then within 1 % of a map's peak. */
    FEWEST_STEPS = 40    /* These follow the change of the distances over the region. */
};

/* A grid that resolves the band, with one more node beyond each edge for the interpolation. */
static struct grid coarser_grid(const struct map_task *task, const struct grid *grid) {
    double frequency = task_frequency(task, task->band->count - 1),
           beam = grid_beam_width(grid, beam_width(task->field, grid->z, frequency));
    struct grid coarse = *grid;
    tyto_region *region = &coarse.region;
    double width = region->x_max - region->x_min, height = region->y_max - region->y_min;
    double columns = fmax(ceil(POINTS_PER_BEAM * width / beam), FEWEST_STEPS),
           rows = fmax(ceil(POINTS_PER_BEAM * height / beam), FEWEST_STEPS);
    if (grid->surface || (columns + 3) * (rows + 3) >= grid_size(grid)) {
        return *grid;
    }
    coarse.nx = (int)columns + 3;
    coarse.ny = (int)rows + 3;
    *region = (tyto_region){region->x_min - width / columns, region->x_max + width / columns,
                            region->y_min - height / rows, region->y_max + height / rows};
    return coarse;
}

/* The map is in units of `unit`, so that any level fits single precision. */
static bool sum_beams(struct arena *arena, const struct map_task *task, const struct grid *grid,
                      const tyto_map_options *options, double *unit, float *map) {
    int size = grid_size(grid);
    tyto_point *points = NEW(arena, tyto_point, size);
    int *index = NEW(arena, int, size);
    struct spectral_term *terms = band_terms(arena, task, unit);
    float *sums = NEW(arena, float, round_up(size, TILE));
    if (arena->failed) {
        return false;
    }
    for (int i = 0; i < size; i++) {
        index[i] = grid->surface ? i : index_along_strips(grid, i);
        points[i] =
            grid->surface ? grid_point(grid, i) : node_position(grid, grid_node(grid, index[i]));
    }
    struct focus focus;
    if (!focus_create(arena, task->field, points, size, options->steering, &focus) ||
        !sum_broadband(&(struct broadband){.task = task,
                                           .focus = &focus,
                                           .term = terms,
                                           .terms = task->band->count,
                                           .keep_diagonal = options->keep_diagonal},
                       sums)) {
        return false;
    }
    for (int i = 0; i < size; i++) {
        map[index[i]] = sums[i];
    }
    return true;
}

bool draw_band_map(const struct map_task *task, const struct grid *grid,
                   const tyto_map_options *options, float *map) {
    double unit = 0, microphones = task->field->array.count;
    struct arena arena = {0};
    struct grid coarse = coarser_grid(task, grid);
    bool is_coarse = grid_size(&coarse) < grid_size(grid);
    float *own = is_coarse ? NEW(&arena, float, grid_size(&coarse)) : map;
    bool summed = sum_beams(&arena, task, &coarse, options, &unit, own);
    if (summed && is_coarse) {
        add_bicubic(&arena, own,
                    (struct sampled_axis){coarse.nx, coarse.ny, grid->nx, 1, coarse.nx - 2},
                    (struct sampled_axis){coarse.ny, 1, grid->ny, 1, coarse.ny - 2}, map);
    }
    double scale = unit * (options->keep_diagonal ? 1 : microphones / (microphones - 1));
    for (int i = 0; i < grid_size(grid); i++) {
        bool hidden =
            grid->coordinates == COORDINATES_DISC && is_beyond_horizon(grid, grid_node(grid, i));
        map[i] = map[i] > 0 && !hidden ? (float)(scale * map[i]) : 0;
    }
    summed &= !arena.failed;
    arena_release(&arena);
    return summed;
}
