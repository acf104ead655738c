#include "map/baffle.h"

#include "dsp/linalg.h"

enum { TRIED_BINS = 12, TRIED_DIRECTIONS = 1000 };

/* A Fibonacci lattice. */
static tyto_point tried_direction(int index) {
    double z = 1 - (2 * index + 1.0) / TRIED_DIRECTIONS, azimuth = index * PI * (3 - sqrt(5));
    return (tyto_point){sqrt(1 - z * z) * cos(azimuth), sqrt(1 - z * z) * sin(azimuth), z};
}

/* The best fit of the bin's strongest wave on the sphere, less the best in free field. */
static double rigid_lead(const struct sound_field *field, const struct csm *csm, int bin) {
    double complex heard[MAX_CHANNELS], unused;
    strongest_wave(csm, bin, heard);
    double wavelength = field->speed / csm->frequency[bin], best[2] = {0};
    struct sphere_wave wave = sphere_wave(field->sphere.radius, wavelength);
    for (int d = 0; d < TRIED_DIRECTIONS; d++) {
        tyto_point source = point_plus(field->sphere.centre, tried_direction(d));
        double complex open = 0, rigid = 0;
        double energy = 0;
        for (int i = 0; i < field->array.count; i++) {
            double cosine = sphere_cosine(&field->sphere, field->array.position[i], source);
            double complex pressure = sphere_wave_at(&wave, cosine, &unused);
            open += heard[i] * cexp(I * (2 * PI * field->sphere.radius * cosine / wavelength));
            rigid += heard[i] * pressure;
            energy += norm2(pressure);
        }
        best[0] = fmax(best[0], norm2(open) / field->array.count);
        best[1] = fmax(best[1], norm2(rigid) / energy);
    }
    return (best[1] - best[0]) / (best[0] + best[1] + 1e-300);
}

bool sounds_rigid(const struct sound_field *field, const struct csm *csm) {
    int count = min_int(TRIED_BINS, csm->bins);
    double lead = 0;
    for (int i = 0; i < count; i++) {
        int purest = i * csm->bins / count;
        for (int bin = purest; bin < (i + 1) * csm->bins / count; bin++) {
            if (wave_purity(csm, bin) > wave_purity(csm, purest)) {
                purest = bin;
            }
        }
        if (csm_mean_power(csm, purest) > 0) {
            lead += wave_purity(csm, purest) * rigid_lead(field, csm, purest);
        }
    }
    return lead >= 0;
}
