/* How an array is turned in its room, over time. */
#ifndef TYTO_ARRAY_TURNING_H
#define TYTO_ARRAY_TURNING_H

#include "array/geometry.h"

/* A unit quaternion. */
struct rotation {
    double real;
    tyto_point axis;
};

/* The array is rolled about x, then pitched so that its x axis rises, and then yawed about z. */
struct rotation rotation_of(double yaw_deg, double pitch_deg, double roll_deg);
tyto_point rotate(struct rotation rotation, tyto_point point);

static inline struct rotation inverse_rotation(struct rotation rotation) {
    return (struct rotation){.real = -rotation.real, .axis = rotation.axis};
}

/* No poses: the array keeps still. */
struct turning {
    int poses;
    const double *time_s; /* rising */
    const struct rotation *rotation;
    bool seconds_are_assumed; /* The table that the times come from states no unit. */
};

/* From the array's frame to the room's. Between poses it takes the shortest way, and outside them
 * the nearest holds. */
struct rotation turning_at(const struct turning *turning, double time_s);

#endif
