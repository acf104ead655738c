#include "map/methods/lattice.h"

enum {
    POINTS_PER_BEAM = 2, /* A peak between them reads at most 1.5 dB too low. */
    FEWEST_STEPS = 16,   /* These follow the change of the distances over the region. */
    NEIGHBOURS = 9       /* A point and the eight round it. */
};

static int steps_along(int nodes, double stride) {
    return (int)ceil((nodes - 1) / stride);
}

bool lattice_create(struct arena *arena, const struct method_input *input,
                    struct lattice *lattice) {
    const struct map_task *task = input->task;
    const struct beamformer *beamformer = input->beamformer;
    const struct grid *grid = &beamformer->grid;
    double frequency = task_frequency(task, task->band->count - 1),
           beam = grid_beam_width(grid, beam_width(task->field, grid->z, frequency)),
           spacing = fmin(beam / POINTS_PER_BEAM, longer_side(&grid->region) / FEWEST_STEPS);
    *lattice = (struct lattice){.focus = beamformer->focus, .stride = spacing / grid_step(grid)};
    if (!beamformer->is_default_grid || lattice->stride <= 1) {
        return true;
    }
    int columns = steps_along(grid->nx, lattice->stride),
        rows = steps_along(grid->ny, lattice->stride), count = (columns + 1) * (rows + 1);
    lattice->index = NEW(arena, int, count);
    if (!focus_create_like(arena, &beamformer->focus, count, &lattice->focus)) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        int column = i / (rows + 1), row = i % (rows + 1);
        lattice->index[i] =
            column * (grid->nx - 1) / columns * grid->ny + row * (grid->ny - 1) / rows;
        focus_copy_point(&beamformer->focus, lattice->index[i], &lattice->focus, i);
    }
    return true;
}

struct climber climber_create(const struct bin_work *bin) {
    struct climber climber = {.bin = bin,
                              .vectors = NEW(bin->arena, float, focus_tile_size(bin->focus)),
                              .packed = NEW(bin->arena, float, focus_matrix_size(bin->focus))};
    focus_create_like(bin->arena, bin->focus, NEIGHBOURS, &climber.neighbours);
    return climber;
}

/* The point itself comes first, so that it wins a tie. */
static int neighbour(const struct grid *grid, int index, int which, int step) {
    const int offset[] = {0, -step, step};
    int column = index / grid->ny + offset[which / 3], row = index % grid->ny + offset[which % 3];
    return (int)(clamp(column, 0, grid->nx - 1) * grid->ny + clamp(row, 0, grid->ny - 1));
}

struct summit climb(const struct climber *climber, const struct lattice *lattice, int start,
                    double complex *vector) {
    const struct bin_work *bin = climber->bin;
    const struct grid *grid = &bin->beamformer->grid;
    focus_pack_matrix(bin->focus, bin->matrix, 1, true, climber->packed);
    int index = lattice->index[start], step = max_int((int)(lattice->stride / 3), 1);
    for (;;) {
        float values[TILE];
        for (int i = 0; i < NEIGHBOURS; i++) {
            focus_copy_point(bin->focus, neighbour(grid, index, i, step), &climber->neighbours, i);
        }
        focus_steer(&climber->neighbours, 0, bin->wavelength, climber->vectors);
        form_all(&climber->neighbours, climber->packed, climber->vectors, values);
        int best = highest_point(values, NEIGHBOURS);
        if (best == 0 && step == 1) {
            copy_lane(&climber->neighbours, climber->vectors, 0, vector);
            return (struct summit){.index = index, .value = values[0]};
        }
        index = neighbour(grid, index, best, step);
        step = best == 0 ? (step + 1) / 2 : step;
    }
}
