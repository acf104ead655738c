/* Monopoles in free field with uniform flow. A source at path length r gives exp(-jkr) / r. */
#ifndef TYTO_ARRAY_PROPAGATION_H
#define TYTO_ARRAY_PROPAGATION_H

#include "array/geometry.h"

#define DEFAULT_SPEED_OF_SOUND 343.0

struct sound_field {
    struct geometry array;
    tyto_point reference; /* where a source's power is stated */
    double speed;
    tyto_point mach; /* shorter than 1 */
};

/* The travel time times the speed of sound. */
static inline double path_length(tyto_point source, tyto_point receiver, tyto_point mach) {
    tyto_point line = point_minus(receiver, source);
    double along = point_dot(mach, line), beta2 = 1 - point_dot(mach, mach);
    return (sqrt(along * along + beta2 * point_dot(line, line)) - along) / beta2;
}

/* The derivative of path_length by the source's position. */
tyto_point path_gradient(tyto_point source, tyto_point receiver, tyto_point mach);

/* About the width of the main lobe on the axis of the plane at z, in metres. */
double beam_width(const struct sound_field *field, double z, double frequency);

/* The lowest frequency, up to `limit`, at which two directions whose sines differ by at most
 * `span` look alike to the array: where a grating lobe reaches -3 dB. */
double aliasing_frequency(const struct sound_field *field, double span, double limit);

#endif
