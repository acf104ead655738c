/* Monopoles in free field, with uniform flow or an open jet. A source at path length r gives
 * exp(-jkr) / s. The spreading length s is r too, except behind a shear layer. */
#ifndef TYTO_ARRAY_PROPAGATION_H
#define TYTO_ARRAY_PROPAGATION_H

#include "array/rigid_sphere.h"

/* Sound has this speed in m/s in air of 20 degrees Celsius. */
#define DEFAULT_SPEED_OF_SOUND 343.0

struct sound_field {
    struct geometry array;
    tyto_point reference; /* where a source's power is stated */
    double speed;
    tyto_point mach; /* shorter than 1 */
    bool has_shear_layer, has_ground;
    double shear_z;  /* the air is still on the array's side of it, and flows along it beyond */
    double ground_y; /* of a plane that reflects */
    struct rigid_sphere sphere; /* on which the array sits; all waves are then plane */
};

/* The travel time times the speed of sound. */
double path_length(const struct sound_field *field, tyto_point source, tyto_point receiver);

/* The same to every microphone, with the derivatives by the source's position: slopes[x, y,
 * z][microphones]. */
void trace_paths(const struct sound_field *field, tyto_point source, double *length,
                 double *slopes);

/* The distance over which free field would weaken the sound as much as its path does. */
double spreading_length(const struct sound_field *field, tyto_point source, tyto_point receiver);
/* The same to every microphone, from what trace_paths has written. */
void trace_spreading(const struct sound_field *field, tyto_point source, const double *length,
                     const double *slopes, double *spreading);
/* The same to the reference. Levels are stated without a shear layer's effect, as if the flow
 * reached that far. */
double reference_spreading(const struct sound_field *field, tyto_point source);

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
