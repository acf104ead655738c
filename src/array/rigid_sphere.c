#include "array/rigid_sphere.h"

#include "array/propagation.h"
#include "dsp/linalg.h"

/* A microphone may lie off the sphere by this share of its radius. */
#define ROUNDNESS 0.03

struct rigid_sphere sphere_of(const struct geometry *array) {
    struct rigid_sphere sphere = {.centre = geometry_centroid(array)};
    double least = INFINITY;
    for (int i = 0; i < array->count; i++) {
        double radius = point_distance(array->position[i], sphere.centre);
        least = fmin(least, radius);
        sphere.radius = fmax(sphere.radius, radius);
    }
    return geometry_is_solid(array) && least > (1 - ROUNDNESS) * sphere.radius
               ? sphere
               : (struct rigid_sphere){0};
}

struct sphere_wave sphere_wave(double radius, double wavelength) {
    struct sphere_wave wave = {.series =
                                   sphere_series(radius, DEFAULT_SPEED_OF_SOUND / wavelength)};
    double power = 0;
    for (int n = 0; n < wave.series.terms; n++) {
        power += norm2(wave.series.term[n]) / (2 * n + 1);
    }
    wave.free_field = 1 / sqrt(power);
    for (int n = 0; n < wave.series.terms; n++) {
        wave.series.term[n] *= wave.free_field;
    }
    return wave;
}

double complex sphere_wave_at(const struct sphere_wave *wave, double cosine,
                              double complex *slope) {
    double complex sum = 0;
    double legendre = 1, lower = 0, derivative = 0;
    *slope = 0;
    for (int n = 0; n < wave->series.terms; n++) {
        sum += wave->series.term[n] * legendre;
        *slope += wave->series.term[n] * derivative;
        double higher = ((2 * n + 1) * cosine * legendre - n * lower) / (n + 1);
        derivative = (n + 1) * legendre + cosine * derivative;
        lower = legendre;
        legendre = higher;
    }
    return sum;
}

double sphere_coherence(const struct sphere_wave *wave, double cosine) {
    double sum = 0, legendre = 1, lower = 0;
    for (int n = 0; n < wave->series.terms; n++) {
        sum += norm2(wave->series.term[n]) / (2 * n + 1) * legendre;
        double higher = ((2 * n + 1) * cosine * legendre - n * lower) / (n + 1);
        lower = legendre;
        legendre = higher;
    }
    return sum;
}
