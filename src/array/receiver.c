#include "array/receiver.h"

#include "array/propagation.h"
#include "base/beam_kernels.h"
#include "dsp/linalg.h"

#include <string.h>

/* An array's depth cannot be heard below this share of its radius. */
#define FLATNESS 0.03
/* A microphone may lie off a sphere by this share of its radius. */
#define ROUNDNESS 0.03

/* The position that reaches farthest out of the span of the given unit vectors. */
static tyto_point farthest_beyond(const struct receiver *receiver, const tyto_point *basis,
                                  int count) {
    tyto_point farthest = {0};
    for (int i = 0; i < receiver->count; i++) {
        tyto_point rest = receiver->position[i];
        for (int j = 0; j < count; j++) {
            rest = point_minus(rest, point_scaled(basis[j], point_dot(rest, basis[j])));
        }
        if (point_length(rest) > point_length(farthest)) {
            farthest = rest;
        }
    }
    return farthest;
}

/* Flat arrays report upwards or, if upright, forwards; lines report to the front or the left. */
static tyto_point reported_side(const struct receiver *receiver, const tyto_point *basis) {
    if (receiver->dimensions == 1) {
        tyto_point wanted = fabs(basis[0].x) > 0.7 ? (tyto_point){0, 1, 0} : (tyto_point){1, 0, 0};
        return point_unit(point_minus(wanted, point_scaled(basis[0], point_dot(wanted, basis[0]))));
    }
    tyto_point normal = point_cross(basis[0], basis[1]);
    double facing = fabs(normal.z) > 0.1 ? normal.z : fabs(normal.x) > 0.1 ? normal.x : normal.y;
    return point_scaled(normal, facing > 0 ? 1 : -1);
}

struct receiver open_receiver(const struct geometry *geometry) {
    struct receiver receiver = {.kind = RECEIVER_OPEN, .count = geometry->count};
    tyto_point centroid = geometry_centroid(geometry), basis[3] = {{0}};
    for (int i = 0; i < receiver.count; i++) {
        receiver.position[i] = point_minus(geometry->position[i], centroid);
    }
    receiver.radius = point_length(farthest_beyond(&receiver, basis, 0));
    for (; receiver.dimensions < 3; receiver.dimensions++) {
        tyto_point next = farthest_beyond(&receiver, basis, receiver.dimensions);
        if (point_length(next) <= FLATNESS * receiver.radius) {
            break;
        }
        basis[receiver.dimensions] = point_unit(next);
    }
    receiver.axis = basis[0];
    receiver.normal = reported_side(&receiver, basis);
    return receiver;
}

struct receiver ambisonic_receiver(double yaw_deg) {
    return (struct receiver){
        .kind = RECEIVER_AMBISONIC, .count = 4, .dimensions = 3, .axis = direction_of(yaw_deg, 0)};
}

struct receiver pair_receiver(const struct geometry *geometry, enum receiver_kind kind,
                              tyto_point front) {
    struct receiver receiver = open_receiver(geometry);
    receiver.kind = kind;
    receiver.normal = front;
    receiver.radius = point_length(geometry->position[0]);
    memcpy(receiver.position, geometry->position, 2 * sizeof *geometry->position);
    return receiver;
}

bool make_rigid(struct receiver *receiver) {
    bool round = receiver->kind == RECEIVER_OPEN && receiver->dimensions == 3;
    for (int i = 0; i < receiver->count; i++) {
        round &= point_length(receiver->position[i]) > (1 - ROUNDNESS) * receiver->radius;
    }
    if (round) {
        receiver->kind = RECEIVER_RIGID;
    }
    return round;
}

struct receiver receiver_part(const struct receiver *whole, const int *channel, int count) {
    tyto_point position[MAX_RECEIVER_CHANNELS];
    for (int i = 0; i < count; i++) {
        position[i] = whole->position[channel[i]];
    }
    struct receiver part = open_receiver(&(struct geometry){.count = count, .position = position});
    if (whole->kind != RECEIVER_OPEN) {
        part.kind = whole->kind;
        part.radius = whole->radius;
        memcpy(part.position, position, count * sizeof *position);
    }
    return part;
}

/* Gives the level direction with the same ratio of the two gains. Each gain is the squared cosine
 * of half the angle to its capsule, so the ratio rises from one capsule's null to the other's. */
static tyto_point fold_for_cardioids(const struct receiver *pair, tyto_point direction) {
    double first = sqrt(fmax(capsule_gain(pair, 0, direction), 0)),
           second = sqrt(fmax(capsule_gain(pair, 1, direction), 0));
    double splay = angle_deg(point_unit(pair->position[0]), pair->normal) * PI / 180;
    double angle = 2 * atan2(first - second, (first + second) * tan(splay / 2));
    tyto_point side = point_unit(point_minus(pair->position[0], pair->position[1]));
    return point_plus(point_scaled(pair->normal, cos(angle)), point_scaled(side, sin(angle)));
}

tyto_point fold_direction(const struct receiver *receiver, tyto_point direction) {
    if (receiver->kind == RECEIVER_CARDIOID && receiver->count == 2) {
        return fold_for_cardioids(receiver, direction);
    }
    if (receiver->dimensions == 1) {
        double along = clamp(point_dot(direction, receiver->axis), -1, 1);
        return point_plus(point_scaled(receiver->axis, along),
                          point_scaled(receiver->normal, sqrt(1 - along * along)));
    }
    double behind = receiver->dimensions == 2 ? fmin(point_dot(direction, receiver->normal), 0) : 0;
    return point_minus(direction, point_scaled(receiver->normal, 2 * behind));
}

/* Term n is (2n + 1) j^(n - 1) / (x^2 h'(x)), with the outgoing spherical Hankel function h. */
struct sphere_series sphere_series(double radius, double frequency) {
    double x = fmax(2 * PI * frequency * radius / DEFAULT_SPEED_OF_SOUND, 1e-6);
    struct sphere_series series = {.terms = (int)fmin(1.3 * x + 6, MAX_SPHERE_TERMS)};
    double complex lower = cexp(-I * x) / x, hankel = I * lower, turn = -I;
    for (int n = 0; n < series.terms; n++, turn *= I) {
        series.term[n] = (2 * n + 1) * turn / (x * x * (lower - (n + 1) / x * hankel));
        double complex higher = (2 * n + 1) / x * hankel - lower;
        lower = hankel;
        hankel = higher;
    }
    return series;
}

double complex sphere_pressure(const struct sphere_series *series, double cosine) {
    double complex sum = 0;
    double legendre = 1, lower = 0;
    for (int n = 0; n < series->terms; n++) {
        sum += series->term[n] * legendre;
        double higher = ((2 * n + 1) * cosine * legendre - n * lower) / (n + 1);
        lower = legendre;
        legendre = higher;
    }
    return sum;
}

void plane_wave_responses(const struct receiver *receiver, double frequency,
                          const tyto_point *direction, int directions, double complex *response) {
    struct sphere_series series = sphere_series(receiver->radius, frequency);
    const struct beam_kernels *kernels = beam_kernels();
    for (const tyto_point *u = direction; u < direction + directions;
         u++, response += receiver->count) {
        double length[MAX_RECEIVER_CHANNELS], gain[MAX_RECEIVER_CHANNELS];
        for (int i = 0; i < receiver->count; i++) {
            length[i] = -point_dot(*u, receiver->position[i]);
            gain[i] = capsule_gain(receiver, i, *u);
            if (receiver->kind == RECEIVER_RIGID) {
                response[i] =
                    sphere_pressure(&series, -length[i] / point_length(receiver->position[i]));
            } else if (receiver->kind == RECEIVER_AMBISONIC) {
                response[i] = gain[i];
            }
        }
        if (receiver->kind == RECEIVER_OPEN || receiver->kind == RECEIVER_CARDIOID) {
            kernels->phasors(receiver->count, length, gain,
                             DEFAULT_SPEED_OF_SOUND / fmax(frequency, 1e-6), response);
        }
    }
}

/* Of two that lie on one sphere, `phase` radians apart, with this cosine between their axes. */
static double cardioid_covariance(double phase, double cosine) {
    double x = fmax(phase, 1e-3), j0 = sin(x) / x, j1_by_x = (j0 - cos(x)) / (x * x);
    return (j0 + cosine * j1_by_x + (1 - cosine) / 2 * (3 * j1_by_x - j0)) / 4;
}

void diffuse_covariance(const struct receiver *receiver, double frequency, double *covariance) {
    struct sphere_series power = sphere_series(receiver->radius, frequency);
    for (int n = 0; n < power.terms; n++) {
        power.term[n] = norm2(power.term[n]) / (2 * n + 1);
    }
    for (int i = 0; i < receiver->count; i++) {
        for (int j = 0; j < receiver->count; j++, covariance++) {
            tyto_point a = receiver->position[i], b = receiver->position[j];
            double phase = 2 * PI * frequency * point_distance(a, b) / DEFAULT_SPEED_OF_SOUND;
            if (receiver->kind == RECEIVER_RIGID) {
                *covariance =
                    creal(sphere_pressure(&power, point_dot(point_unit(a), point_unit(b))));
            } else if (receiver->kind == RECEIVER_AMBISONIC) {
                *covariance = i != j ? 0 : i == 0 ? 1 : 1.0 / 3;
            } else if (receiver->kind == RECEIVER_CARDIOID) {
                *covariance = cardioid_covariance(phase, point_dot(point_unit(a), point_unit(b)));
            } else {
                *covariance = phase > 0 ? sin(phase) / phase : 1;
            }
        }
    }
}
