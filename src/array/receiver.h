/* A small array as it hears plane waves. Directions are unit vectors towards the source. */
#ifndef TYTO_ARRAY_RECEIVER_H
#define TYTO_ARRAY_RECEIVER_H

#include "array/geometry.h"

#include <complex.h>

enum { MAX_RECEIVER_CHANNELS = 32, MAX_SPHERE_TERMS = 64 };

enum receiver_kind {
    RECEIVER_OPEN,     /* microphones in free field */
    RECEIVER_RIGID,    /* capsules on a rigid sphere */
    RECEIVER_CARDIOID, /* capsules in free field that face outwards */
    RECEIVER_AMBISONIC /* first order: W, Y, Z, X with SN3D */
};

struct receiver {
    enum receiver_kind kind;
    int count;
    tyto_point position[MAX_RECEIVER_CHANNELS]; /* from the centre */
    double radius;                              /* of the farthest */
    int dimensions;                             /* that the microphones span */
    tyto_point normal; /* below three: the side on which sources are reported */
    tyto_point axis;   /* of a line, or the front of an ambisonic microphone */
};

struct receiver open_receiver(const struct geometry *geometry);
struct receiver ambisonic_receiver(double yaw_deg);
/* Two cardioids or two ears, whose positions count from the origin. Sources are reported in front.
 */
struct receiver pair_receiver(const struct geometry *geometry, enum receiver_kind kind,
                              tyto_point front);
/* False unless the microphones lie on a sphere round their centroid, and not in a plane. */
bool make_rigid(struct receiver *receiver);

/* Some of its channels. The capsules of a sphere keep their places on it. */
struct receiver receiver_part(const struct receiver *whole, const int *channel, int count);

/* The one that is reported of all the directions that sound alike. */
tyto_point fold_direction(const struct receiver *receiver, tyto_point direction);

/* Of a channel's own directivity, apart from any sphere. */
static inline double capsule_gain(const struct receiver *receiver, int channel,
                                  tyto_point direction) {
    if (receiver->kind == RECEIVER_CARDIOID) {
        return (1 + point_dot(receiver->position[channel], direction) / receiver->radius) / 2;
    }
    return receiver->kind != RECEIVER_AMBISONIC || channel == 0 ? 1
           : channel == 1 ? point_cross(receiver->axis, direction).z
           : channel == 2 ? direction.z
                          : point_dot(receiver->axis, direction);
}

/* The pressure on a rigid sphere is a Legendre series in the cosine of the angle of incidence. */
struct sphere_series {
    int terms;
    double complex term[MAX_SPHERE_TERMS];
};

struct sphere_series sphere_series(double radius, double frequency);
double complex sphere_pressure(const struct sphere_series *series, double cosine);

/* response[directions][channels], relative to the free-field pressure at the centre. */
void plane_wave_responses(const struct receiver *receiver, double frequency,
                          const tyto_point *direction, int directions, double complex *response);

/* The covariance[channels][channels] in a diffuse field of unit power. */
void diffuse_covariance(const struct receiver *receiver, double frequency, double *covariance);

static inline tyto_point direction_of(double azimuth_deg, double elevation_deg) {
    double azimuth = azimuth_deg * PI / 180, elevation = elevation_deg * PI / 180;
    return (tyto_point){cos(azimuth) * cos(elevation), sin(azimuth) * cos(elevation),
                        sin(elevation)};
}

static inline double azimuth_deg(tyto_point direction) {
    return atan2(direction.y, direction.x) * 180 / PI;
}

static inline double elevation_deg(tyto_point direction) {
    return atan2(direction.z, hypot(direction.x, direction.y)) * 180 / PI;
}

static inline double angle_deg(tyto_point a, tyto_point b) {
    return acos(clamp(point_dot(a, b), -1, 1)) * 180 / PI;
}

/* Picks a few microphones that tell directions nearly as well as many. It cuts the rising list
 * channel[count] down to at most `most`, and gives its new length. The first stays. The others are
 * chosen so that few pairs have the same spacing, since each spacing that repeats strengthens a
 * grating lobe. */
int thin_channels(const struct receiver *receiver, int *channel, int count, int most);

#endif
