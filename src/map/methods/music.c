/* MUSIC (Schmidt 1986): 1 / (w^H N w), where N is the CSM without its largest eigenmodes. As in
 * Acoular, the other modes keep their eigenvalues, and each bin's peak is put at (20 uPa)^2. */
#include "map/methods/bins.h"

#include <float.h>

static void music_bin(const struct bin_work *bin, double *map) {
    int size = bin->focus->microphones, modes = min_int(bin->beamformer->modes, size - 1);
    double values[MAX_CHANNELS];
    double complex *noise = COPY(bin->arena, bin->matrix, size * size);
    const double complex *vectors = eigenvectors(bin, modes, values);
    if (bin->arena->failed) {
        return;
    }
    for (int k = 0; k < modes; k++) {
        const double complex *mode = vectors + k * size;
        for (int i = 0; i < size; i++) {
            for (int j = 0; j <= i; j++) {
                noise[i * size + j] -= values[k] * mode[i] * conj(mode[j]);
            }
        }
    }
    struct bin_work rest = *bin;
    rest.matrix = noise;
    float *norms = NULL;
    const float *forms =
        beam_all(bin, pack_matrix(&rest, 1, true), beam_kernels()->hermitian_form, &norms);
    /* On an exact source, a form is only rounding error, of either sign. */
    double rounding = FLT_EPSILON * fmax(real_trace(noise, size), FLT_EPSILON) / size, peak = 0;
    for (int i = 0; forms && i < bin->focus->points; i++) {
        if (norms[i] > 0) {
            map[i] = 1 / fmax(forms[i], rounding * norms[i]);
            peak = fmax(peak, map[i]);
        }
    }
    for (int i = 0; peak > 0 && i < bin->focus->points; i++) {
        map[i] *= PASCAL2_AT_0_DB / (peak * bin->power);
    }
}

bool music(const struct method_input *input, struct band_findings *findings) {
    return sum_bins(input, music_bin, NULL, findings->map);
}
