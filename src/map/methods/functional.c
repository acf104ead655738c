/* Functional beamforming (Dougherty 2014). With the unit steering vector u = w / |w|, the map is
 * |w|^2 (u^H C^(1/gamma) u)^gamma. Its peaks are those of delay-and-sum, but a side lobe lies gamma
 * times as many decibels below them. */
#include "map/methods/bins.h"

static void functional_bin(const struct bin_work *bin, double *map) {
    int size = bin->focus->microphones;
    double gamma = bin->beamformer->gamma, values[MAX_CHANNELS];
    double complex *vectors = eigenvectors(bin, size, values);
    if (!vectors) {
        return;
    }
    for (int k = 0; k < size; k++) {
        double scale = pow(fmax(values[k], 0), 0.5 / gamma);
        for (int i = 0; i < size; i++) {
            vectors[k * size + i] *= scale;
        }
    }
    outer_product_by_rows(size, size, vectors, bin->matrix);
    float *norms = NULL;
    const float *beams =
        beam_all(bin, pack_matrix(bin, 1, true), beam_kernels()->hermitian_form, &norms);
    for (int i = 0; beams && i < bin->focus->points; i++) {
        if (beams[i] > 0) {
            map[i] = norms[i] * pow(beams[i] / norms[i], gamma);
        }
    }
}

bool functional(const struct method_input *input, struct band_findings *findings) {
    return sum_bins(input, functional_bin, NULL, findings->map);
}
