/* The minimum-variance beamformer (Capon 1969): 1 / (M^2 w^H C^-1 w) for M microphones. */
#include "map/methods/bins.h"

/* With C = L L^H, the form is |L^-1 w|^2. That loses half as many digits at a peak as the inverse
 * itself would, so single precision will do. */
static void capon_bin(const struct bin_work *bin, double *map) {
    int size = bin->focus->microphones;
    if (!factor_positive(size, bin->matrix)) {
        return;
    }
    invert_lower_triangle(size, bin->matrix);
    for (int i = 0; i < size; i++) {
        bin->matrix[i * size + i] *= 2; /* Packing halves it. */
    }
    const float *forms =
        beam_all(bin, pack_matrix(bin, size, true), beam_kernels()->triangular_norm, NULL);
    for (int i = 0; forms && i < bin->focus->points; i++) {
        if (forms[i] > 0) {
            map[i] = 1 / forms[i];
        }
    }
}

bool capon(const struct method_input *input, struct band_findings *findings) {
    return sum_bins(input, capon_bin, NULL, findings->map);
}
