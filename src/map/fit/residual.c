#include "map/fit/residual.h"

#include "dsp/linalg.h"
#include "map/fit/tuning.h"

#include <string.h>

static bool is_tone_peak(const struct csm *csm, int bin) {
    double power = csm_mean_power(csm, bin);
    return bin > 0 && bin + 1 < csm->bins && bins_adjoin(csm, bin - 1, bin + 1) &&
           power > csm_mean_power(csm, bin - 1) && power >= csm_mean_power(csm, bin + 1) &&
           stands_out(csm, bin);
}

/* The survey may hold all bins already. What the points leave of an impact, or of sources that
 * move, is mostly their own error. */
static bool shows_faint_points(const struct fit_problem *problem) {
    const struct csm *csm = problem->task->csm;
    return csm->bins > problem->bins && !problem->task->wanders &&
           (csm->snapshots == 0 || csm->snapshots > FEW_WAVES / 3);
}

struct residual residual_create(struct arena *arena, const struct fit_problem *problem) {
    const struct csm *csm = problem->task->csm;
    struct residual residual = {.band = NEW(arena, struct sub_band, csm->bins)};
    double transit_s = problem->aperture / problem->task->field->speed;
    size_t entries = (size_t)problem->microphones * problem->microphones;
    bool sought = shows_faint_points(problem);
    struct sub_band *band = NULL;
    for (int bin = 0; bin < csm->bins && !arena->failed; bin++) {
        const double *frequency = csm->frequency;
        bool is_tone = is_tone_peak(csm, bin);
        if (!band || is_tone || band->is_tone ||
            (frequency[bin] - frequency[band->first]) * transit_s > SUB_BAND_WAVELENGTHS) {
            band = &residual.band[residual.bands++];
            *band = (struct sub_band){.first = bin, .is_tone = is_tone};
            if (sought && frequency[bin] * transit_s > SPECKLE_HELMHOLTZ) {
                band->excess = NEW(arena, double complex, entries);
                band->inverse = NEW(arena, double complex, entries);
            }
        }
        band->end = bin + 1;
    }
    return residual;
}

void sub_band_clear(struct sub_band *band, int microphones) {
    band->samples = band->cycles_per_metre = 0;
    if (band->excess) {
        memset(band->excess, 0, sizeof *band->excess * microphones * microphones);
        memset(band->inverse, 0, sizeof *band->inverse * microphones * microphones);
    }
}

void sub_band_add(struct sub_band *band, const struct likelihood *likelihood,
                  const struct fit_levels *levels) {
    const double complex *inverse = NULL, *sandwich = NULL;
    int m = likelihood->problem->microphones;
    likelihood_residual(likelihood, 0, 0, levels, &inverse, &sandwich);
    for (int i = 0; i < m * m; i++) {
        band->excess[i] += levels->samples * (sandwich[i] - inverse[i]);
        band->inverse[i] += levels->samples * inverse[i];
    }
    band->samples += levels->samples;
    band->cycles_per_metre += levels->samples / likelihood->problem->bin->wavelength;
}

void sub_band_deflate(struct sub_band *band, int microphones, const double complex *vector) {
    int m = microphones;
    double complex filter[MAX_CHANNELS], response[MAX_CHANNELS];
    multiply(AS_IS, AS_IS, m, 1, m, 1, band->inverse, vector, 0, filter);
    double expected = real_dot(vector, filter, m);
    if (!(expected > 0)) {
        return;
    }
    multiply(AS_IS, AS_IS, m, 1, m, 1, band->excess, vector, 0, response);
    multiply(AS_IS, ADJOINT, m, m, 1, -1 / expected, response, filter, 1, band->excess);
    multiply(ADJOINT, AS_IS, m, 1, m, 1, band->excess, vector, 0, response);
    multiply(AS_IS, ADJOINT, m, m, 1, -1 / expected, filter, response, 1, band->excess);
    multiply(AS_IS, ADJOINT, m, m, 1, -1 / expected, filter, filter, 1, band->inverse);
}
