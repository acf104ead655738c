/* How a rigid body of sources moves: along a path without turning, or round an axis along z. */
#ifndef TYTO_ARRAY_COURSE_H
#define TYTO_ARRAY_COURSE_H

#include "array/geometry.h"

/* Beyond this Mach number, a source's sound piles up in front of it. */
#define FASTEST_MACH 0.85

/* Values at rising times. A cubic joins them, and a straight line goes on from each end. */
struct knots {
    int count; /* 0, or at least 2 */
    const double *time_s;
    const tyto_point *value;
};

/* Its value is `rate` times the time, plus that of the knots: a shift in metres or, in x alone, an
 * angle in radians. All zero keeps still. */
struct course {
    bool turns;
    tyto_point hub, rate;
    struct knots knots;
};

tyto_point course_value(const struct course *course, double time_s);

/* The mean rate of turn over that time, in radians a second. */
double mean_spin(const struct course *course, double middle_s, double length_s);

/* The unit vector along which the rate grows: the velocity's, or x. */
static inline tyto_point heading_of(const struct course *course) {
    return course->turns || point_length(course->rate) == 0 ? (tyto_point){1, 0, 0}
                                                            : point_unit(course->rate);
}

static inline double arm_length(const struct course *course, tyto_point point) {
    return hypot(point.x - course->hub.x, point.y - course->hub.y);
}

/* Where the body is, and how it moves. */
struct pose {
    tyto_point shift, velocity;
    tyto_point hub;
    double cosine, sine, spin;
};

/* Counted from the pose at which the course has the value `origin`. */
struct pose course_pose(const struct course *course, tyto_point origin, double time_s);
/* At rest, after a change of the course's value. */
struct pose pose_after(const struct course *course, tyto_point change);

static inline tyto_point pose_place(const struct pose *pose, tyto_point point) {
    tyto_point arm = point_minus(point, pose->hub);
    tyto_point turned = {pose->cosine * arm.x - pose->sine * arm.y,
                         pose->sine * arm.x + pose->cosine * arm.y, arm.z};
    return point_plus(point_plus(pose->hub, turned), pose->shift);
}

/* Of the body at a place in the room. */
static inline tyto_point pose_velocity(const struct pose *pose, tyto_point place) {
    tyto_point arm = point_minus(place, pose->hub);
    return point_plus(pose->velocity, (tyto_point){-pose->spin * arm.y, pose->spin * arm.x, 0});
}

#endif
