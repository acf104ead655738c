#include "map/raster.h"

#include "dsp/bicubic.h"

#include <string.h>

/* This many steps along a side bound the work where points crowd together. */
enum { MOST_PEAK_STEPS = 400 };

struct grid raster_over(const struct grid *grid, double step) {
    struct grid raster = *grid;
    raster.surface = NULL;
    raster.nx = 1 + (int)ceil((grid->region.x_max - grid->region.x_min) / step);
    raster.ny = 1 + (int)ceil((grid->region.y_max - grid->region.y_min) / step);
    return raster;
}

static int node_of_point(const struct grid *grid, int point, const struct grid *raster) {
    tyto_point place = grid_node(grid, point);
    return nearest_node(raster, place.x, place.y);
}

/* Gives each empty node the mean of its neighbours that are `filled`, which it joins in `next`. */
static void fill_gaps(const struct grid *raster, const bool *filled, bool *next, float *values) {
    for (int node = 0; node < grid_size(raster); node++) {
        int x = node / raster->ny, y = node % raster->ny, count = 0;
        float sum = 0;
        for (int i = max_int(x - 1, 0); !filled[node] && i <= min_int(x + 1, raster->nx - 1); i++) {
            for (int j = max_int(y - 1, 0); j <= min_int(y + 1, raster->ny - 1); j++) {
                count += filled[i * raster->ny + j];
                sum += filled[i * raster->ny + j] ? values[i * raster->ny + j] : 0;
            }
        }
        if (count > 0) {
            values[node] = sum / (float)count;
            next[node] = true;
        }
    }
}

static void pool_surface(struct arena *arena, const struct grid *grid, const float *map,
                         const struct grid *raster, float *values) {
    bool *filled = NEW(arena, bool, grid_size(raster)), *next = NEW(arena, bool, grid_size(raster));
    if (arena->failed) {
        return;
    }
    for (int i = 0; i < grid_size(grid); i++) {
        int node = node_of_point(grid, i, raster);
        values[node] = fmaxf(values[node], map[i]);
        next[node] = true;
    }
    /* One more round than the gaps need lets interpolation reach the surface's rim. */
    for (int round = 0; round < 1 + (int)ceil(grid_step(grid) / grid_step(raster)); round++) {
        memcpy(filled, next, grid_size(raster) * sizeof *next);
        fill_gaps(raster, filled, next, values);
    }
}

void resample_map(struct arena *arena, const struct grid *grid, const float *map,
                  const struct grid *raster, float *values) {
    if (raster->nx == grid->nx && raster->ny == grid->ny) {
        memcpy(values, map, grid_size(grid) * sizeof *map);
        return;
    }
    if (grid->surface) {
        pool_surface(arena, grid, map, raster, values);
        return;
    }
    add_bicubic(arena, map, whole_axis(grid->nx, grid->ny, raster->nx),
                whole_axis(grid->ny, 1, raster->ny), values);
}

/* A surface's points have no neighbours, so the highest in each cell of a raster stands for it. */
int map_peaks(struct arena *arena, const struct grid *grid, const double *map, int most,
              int *peaks) {
    if (!grid->surface) {
        return grid_peaks(grid, map, most, peaks);
    }
    struct grid raster =
        raster_over(grid, fmax(grid_step(grid), longer_side(&grid->region) / MOST_PEAK_STEPS));
    double *highest = NEW(arena, double, grid_size(&raster));
    int *point = NEW(arena, int, grid_size(&raster));
    if (arena->failed) {
        return 0;
    }
    for (int i = 0; i < grid_size(grid); i++) {
        int node = node_of_point(grid, i, &raster);
        if (map[i] > highest[node]) {
            highest[node] = map[i];
            point[node] = i;
        }
    }
    int count = grid_peaks(&raster, highest, most, peaks);
    for (int i = 0; i < count; i++) {
        peaks[i] = point[peaks[i]];
    }
    return count;
}
