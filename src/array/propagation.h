/* Monopoles in free field, with uniform flow or an open jet. A source at path length r gives
 * exp(-jkr) / r. */
#ifndef TYTO_ARRAY_PROPAGATION_H
#define TYTO_ARRAY_PROPAGATION_H

#include "array/geometry.h"

#define DEFAULT_SPEED_OF_SOUND 343.0

struct sound_field {
    struct geometry array;
    tyto_point reference; /* where a source's power is stated */
    double speed;
    tyto_point mach; /* shorter than 1 */
    bool has_shear_layer, has_ground;
    double shear_z;  /* the air is still on the array's side of it, and flows along it beyond */
    double ground_y; /* of a plane that reflects */
};

/* The travel time times the speed of sound, and its derivative by the source's position. */
static inline double uniform_path(tyto_point source, tyto_point receiver, tyto_point mach,
                                  tyto_point *slope) {
    tyto_point line = point_minus(receiver, source);
    double along = point_dot(mach, line), beta2 = 1 - point_dot(mach, mach);
    double root = sqrt(along * along + beta2 * point_dot(line, line)), inverse = 1 / root,
           stretch = 1 / beta2;
    *slope = point_minus(point_scaled(mach, (1 - along * inverse) * stretch),
                         point_scaled(line, inverse));
    return (root - along) * stretch;
}

double refracted_path(const struct sound_field *field, tyto_point source, tyto_point receiver,
                      tyto_point *slope);

static inline double trace_path(const struct sound_field *field, tyto_point source,
                                tyto_point receiver, tyto_point *slope) {
    return field->has_shear_layer ? refracted_path(field, source, receiver, slope)
                                  : uniform_path(source, receiver, field->mach, slope);
}

static inline double path_length(const struct sound_field *field, tyto_point source,
                                 tyto_point receiver) {
    tyto_point unused;
    return trace_path(field, source, receiver, &unused);
}

static inline tyto_point mirrored(tyto_point point, double ground_y) {
    return (tyto_point){point.x, 2 * ground_y - point.y, point.z};
}

/* The power at the reference with the ground's echo, over that without. */
double echo_gain(const struct sound_field *field, double ground_y, double reflection,
                 tyto_point source, double wavelength);

/* About the width of the main lobe on the axis of the plane at z, in metres. */
double beam_width(const struct sound_field *field, double z, double frequency);

/* The lowest frequency, up to `limit`, at which two directions whose sines differ by at most
 * `span` look alike to the array: where a grating lobe reaches -3 dB. */
double aliasing_frequency(const struct sound_field *field, double span, double limit);

#endif
