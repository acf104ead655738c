/* Orthogonal beamforming (Sarradj 2010). Each of the largest eigenmodes is taken for one source. It
 * lies where the mode's beam peaks, and its power is the eigenvalue over the number of microphones.
 */
#include "map/methods/bins.h"

static void orthogonal_bin(const struct bin_work *bin, double *map) {
    const struct focus *focus = bin->focus;
    int size = focus->microphones, modes = min_int(bin->beamformer->modes, size);
    double values[MAX_CHANNELS];
    const double complex *vectors = eigenvectors(bin, modes, values);
    struct rank_one *packed = NEW(bin->arena, struct rank_one, modes);
    size_t stride = (size_t)focus->tiles * TILE;
    float *tile = NEW(bin->arena, float, focus_tile_size(focus)),
          *beams = NEW(bin->arena, float, modes *stride);
    if (bin->arena->failed) {
        return;
    }
    for (int k = 0; k < modes; k++) {
        pack_rank_one(focus, vectors + k * size, bin->beamformer->keep_diagonal, &packed[k]);
    }
    for (int index = 0; index < focus->tiles; index++) {
        focus_steer(focus, index, bin->wavelength, tile);
        for (int k = 0; k < modes; k++) {
            beam_kernels()->rank_one_form(focus->rows, packed[k].vector, packed[k].own, tile,
                                          beams + k * stride + index * TILE);
        }
    }
    for (int k = 0; k < modes; k++) {
        map[highest_point(beams + k * stride, focus->points)] += fmax(values[k], 0) / size;
    }
}

bool orthogonal(const struct method_input *input, struct band_findings *findings) {
    return sum_bins(input, orthogonal_bin, NULL, findings->map);
}
