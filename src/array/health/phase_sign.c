#include "array/health/phase_sign.h"

#include "base/beam_kernels.h"
#include "dsp/linalg.h"

/* The sign is tested near this Helmholtz number, as a higher one needs a finer search. */
#define BEST_HELMHOLTZ 10.0
/* Above this Helmholtz number, the search for the sign takes too long. */
#define HIGHEST_HELMHOLTZ 40.0
/* Sources are sought up to this sine of their angle from the axis. */
#define WIDEST_SINE 0.8

struct wave_search {
    const struct sound_field *field;
    tyto_point centre;
    double depth, wavelength;
    double complex wave[MAX_CHANNELS]; /* of unit size at each microphone */
};

/* From 0 to 1, for the source at these sines from the axis. */
static double fit_at(const struct wave_search *s, double sine_x, double sine_y, bool conjugated) {
    int count = s->field->array.count;
    double reach = fabs(s->depth) / sqrt(fmax(1 - square(sine_x) - square(sine_y), 0.1));
    tyto_point source =
        point_plus(s->centre, (tyto_point){reach * sine_x, reach * sine_y, s->depth});
    double path[MAX_CHANNELS], gain[MAX_CHANNELS], unused[3 * MAX_CHANNELS];
    double complex transfer[MAX_CHANNELS], sum = 0;
    trace_paths(s->field, source, path, unused);
    for (int i = 0; i < count; i++) {
        gain[i] = 1.0 / count;
    }
    beam_kernels()->phasors(count, path, gain, s->wavelength, transfer);
    for (int i = 0; i < count; i++) {
        sum += transfer[i] * (conjugated ? conj(s->wave[i]) : s->wave[i]);
    }
    return norm2(sum);
}

static double best_fit(const struct wave_search *s, double helmholtz, bool conjugated) {
    int steps = (int)ceil(2 * WIDEST_SINE * helmholtz);
    double best = 0, step = WIDEST_SINE / steps, x = 0, y = 0;
    for (int round = 0; round < 6; round++, steps = 1, step /= 2) {
        double middle_x = x, middle_y = y;
        for (int i = -steps; i <= steps; i++) {
            for (int j = -steps; j <= steps; j++) {
                double fit = fit_at(s, middle_x + i * step, middle_y + j * step, conjugated);
                if (fit > best) {
                    best = fit;
                    x = middle_x + i * step;
                    y = middle_y + j * step;
                }
            }
        }
    }
    return best;
}

enum phase_sign test_phase_sign(const struct sound_field *field, double z, const struct csm *csm) {
    double per_hertz = geometry_aperture(&field->array) / field->speed;
    int bin = 0;
    for (int other = 1; other < csm->bins; other++) {
        if (fabs(log(csm->frequency[other] * per_hertz / BEST_HELMHOLTZ)) <
            fabs(log(csm->frequency[bin] * per_hertz / BEST_HELMHOLTZ))) {
            bin = other;
        }
    }
    double helmholtz = csm->frequency[bin] * per_hertz;
    if (helmholtz > HIGHEST_HELMHOLTZ || !(csm_mean_power(csm, bin) > 0)) {
        return SIGN_PLAUSIBLE;
    }
    struct wave_search s = {.field = field,
                            .centre = geometry_centroid(&field->array),
                            .wavelength = field->speed / csm->frequency[bin]};
    s.depth = z - s.centre.z;
    strongest_wave(csm, bin, s.wave);
    for (int i = 0; i < csm->channels; i++) {
        s.wave[i] = norm2(s.wave[i]) > 0 ? s.wave[i] / sqrt(norm2(s.wave[i])) : 0;
    }
    double as_stored = best_fit(&s, helmholtz, false), conjugated = best_fit(&s, helmholtz, true);
    bool better = conjugated > as_stored + 0.02 && 1 - conjugated < 0.6 * (1 - as_stored);
    bool clear =
        conjugated > 0.85 && 1 - conjugated < 0.2 * (1 - as_stored) && wave_purity(csm, bin) > 0.8;
    return !better ? SIGN_PLAUSIBLE : clear ? SIGN_WRONG : SIGN_DOUBTFUL;
}
