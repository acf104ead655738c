/* DAMAS (Brooks and Humphreys 2006) solves A x = y for powers x that are not negative, by
 * Gauss-Seidel sweeps that start from x = y. y is the delay-and-sum map, and A[i][j] is
 * |w_i^H h_j|^2, for steering vectors w and transfer vectors h.
 *
 * A is never formed. Row i of A x is the beam w_i^H S w_i of the CSM that x would give,
 * S = sum of x_j h_j h_j^H, so a sweep costs one beamforming and the memory grows only as the grid.
 */
#include "map/methods/bins.h"

enum { USUAL_SWEEPS = 100 }; /* This is Acoular's default. */

/* A point where y is not positive keeps x = 0 for ever, so the tiles hold only the others. */
struct damas {
    const struct focus *focus;
    int count;
    int *point; /* [count]: in the grid */
    float *steering, *transfer;
    float *dirty, *power; /* These are y and x. */
    float *near;          /* [count][TILE]: the column of A within its own tile */
    float *model;         /* This is S. */
};

static void move_lane(const struct focus *focus, float *tiles, int from, int to) {
    float *target = tiles + (lane_of(focus, tiles, to) - tiles);
    const float *lane = lane_of(focus, tiles, from);
    for (int row = 0; row < 2 * focus->rows; row++) {
        target[row * TILE] = lane[row * TILE];
    }
}

static void keep_positive_points(struct damas *d) {
    for (int i = 0; i < d->focus->points; i++) {
        if (d->dirty[i] > 0) {
            move_lane(d->focus, d->steering, i, d->count);
            move_lane(d->focus, d->transfer, i, d->count);
            d->dirty[d->count] = d->dirty[i];
            d->point[d->count++] = i;
        }
    }
}

static void set_power(const struct damas *d, int i, float power) {
    beam_kernels()->add_outer_product(d->focus->rows, power - d->power[i],
                                      lane_of(d->focus, d->transfer, i), d->model);
    d->power[i] = power;
}

static void start(const struct damas *d) {
    for (int i = 0; i < d->count; i++) {
        double complex transfer[MAX_CHANNELS];
        struct rank_one packed;
        copy_lane(d->focus, d->transfer, i, transfer);
        pack_rank_one(d->focus, transfer, true, &packed);
        beam_kernels()->rank_one_form(d->focus->rows, packed.vector, packed.own,
                                      lane_of(d->focus, d->steering, i - i % TILE),
                                      d->near + i * TILE);
        set_power(d, i, d->dirty[i]);
    }
}

static void sweep_tile(const struct damas *d, int first) {
    float beams[TILE];
    beam_kernels()->hermitian_form(d->focus->rows, d->model, lane_of(d->focus, d->steering, first),
                                   beams);
    for (int i = first; i < min_int(first + TILE, d->count); i++) {
        const float *near = d->near + i * TILE;
        float others = beams[i - first] - near[i - first] * d->power[i];
        float power = d->dirty[i] > others ? d->dirty[i] - others : 0;
        if (power != d->power[i]) {
            for (int lane = 0; lane < TILE; lane++) {
                beams[lane] += (power - d->power[i]) * near[lane];
            }
            set_power(d, i, power);
        }
    }
}

static void damas_bin(const struct bin_work *bin, double *map) {
    const struct focus *focus = bin->focus;
    size_t room = (size_t)focus->tiles * TILE;
    struct damas d = {.focus = focus,
                      .point = NEW(bin->arena, int, room),
                      .steering = steer_all(bin, bin->focus),
                      .transfer = transfer_all(bin),
                      .dirty = NEW(bin->arena, float, room),
                      .power = NEW(bin->arena, float, room),
                      .near = NEW(bin->arena, float, room *TILE),
                      .model = NEW(bin->arena, float, focus_matrix_size(focus))};
    const float *packed =
        pack_matrix(bin, beamformer_correction(bin->beamformer), bin->beamformer->keep_diagonal);
    if (bin->arena->failed) {
        return;
    }
    form_all(focus, packed, d.steering, d.dirty);
    keep_positive_points(&d);
    start(&d);
    for (int sweep = 0; sweep < iterations_or(bin, USUAL_SWEEPS) && !task_cancelled(bin->task);
         sweep++) {
        for (int first = 0; first < d.count; first += TILE) {
            sweep_tile(&d, first);
        }
    }
    for (int i = 0; i < d.count; i++) {
        map[d.point[i]] = d.power[i];
    }
}

bool damas(const struct method_input *input, struct band_findings *findings) {
    return sum_bins(input, damas_bin, NULL, findings->map);
}
