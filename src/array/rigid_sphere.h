/* Plane waves at microphones on a rigid sphere. */
#ifndef TYTO_ARRAY_RIGID_SPHERE_H
#define TYTO_ARRAY_RIGID_SPHERE_H

#include "array/receiver.h"

struct rigid_sphere {
    tyto_point centre;
    double radius; /* 0 for an array in free field */
};

/* The sphere on which all microphones lie, if they span three dimensions; or none. */
struct rigid_sphere sphere_of(const struct geometry *array);

/* At one wavelength, scaled to unit mean square over the sphere. */
struct sphere_wave {
    struct sphere_series series;
    double free_field; /* the pressure that the centre would have without the sphere */
};

struct sphere_wave sphere_wave(double radius, double wavelength);

/* By the cosine of the angle between a microphone and the source. Also writes the derivative. */
double complex sphere_wave_at(const struct sphere_wave *wave, double cosine, double complex *slope);

/* Between two microphones in a diffuse field, by the cosine of their angle. */
double sphere_coherence(const struct sphere_wave *wave, double cosine);

static inline double sphere_cosine(const struct rigid_sphere *sphere, tyto_point a, tyto_point b) {
    return point_dot(point_unit(point_minus(a, sphere->centre)),
                     point_unit(point_minus(b, sphere->centre)));
}

#endif
