/* Finds a rotor's hub before its rate is known.
 *
 * A rotor makes the power of fixed beams periodic. At each of its harmonics, the phase of that
 * power winds round the hub a whole number of times, and is the same all along a spoke. */
#ifndef TYTO_MAP_MOTION_HUB_H
#define TYTO_MAP_MOTION_HUB_H

#include "map/motion/beam_history.h"

/* For a transform, the instants are rounded to a clock of this rate. */
#define CLOCK_RATE_HZ 16000.0
/* A pattern round the hub is sought up to this order. */
enum { MOST_ORDERS = 32 };

/* The times of a history's instants, from 0 on, on a clock by which the rotor turns evenly. */
struct rotor_clock {
    const double *time_s;
    int size; /* of a transform that holds them twice */
};

struct vortex {
    tyto_point hub;
    double radius;   /* at which it is strongest */
    double strength; /* 0 if there is none */
};

/* Check the arena. */
struct vortex find_hub(struct arena *arena, const struct beam_history *history,
                       struct rotor_clock clock, int threads);

#endif
