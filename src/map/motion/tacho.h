/* A rotor's angle over time, from the pulses of a tachometer. */
#ifndef TYTO_MAP_MOTION_TACHO_H
#define TYTO_MAP_MOTION_TACHO_H

#include "base/vector.h"

/* Set `low` and `high` to the signal's extremes, and release `times` at the end. */
struct pulse_finder {
    double low, high;
    bool armed;
    float before;
    double crossing;     /* the latest rise through the middle */
    struct vector times; /* of double, in frames */
};

/* A pulse is a rise from the lowest quarter to the highest, timed where it passes the middle. */
void find_pulses(struct pulse_finder *finder, const float *samples, int count, int stride,
                 int64_t first);

/* The first pulse whose distance from the one before is too unlike the last such, or 0. */
int find_uneven_pulse(const double *times, int count);

#endif
