#include "array/turning.h"

static struct rotation about(tyto_point axis, double angle_deg) {
    double half = angle_deg * PI / 360;
    return (struct rotation){.real = cos(half), .axis = point_scaled(axis, sin(half))};
}

static struct rotation after(struct rotation a, struct rotation b) {
    tyto_point axis = point_plus(point_scaled(a.axis, b.real), point_scaled(b.axis, a.real));
    return (struct rotation){.real = a.real * b.real - point_dot(a.axis, b.axis),
                             .axis = point_plus(axis, point_cross(a.axis, b.axis))};
}

struct rotation rotation_of(double yaw_deg, double pitch_deg, double roll_deg) {
    return after(
        about((tyto_point){0, 0, 1}, yaw_deg),
        after(about((tyto_point){0, -1, 0}, pitch_deg), about((tyto_point){1, 0, 0}, roll_deg)));
}

tyto_point rotate(struct rotation rotation, tyto_point point) {
    tyto_point twice = point_scaled(point_cross(rotation.axis, point), 2);
    return point_plus(point_plus(point, point_scaled(twice, rotation.real)),
                      point_cross(rotation.axis, twice));
}

struct rotation turning_at(const struct turning *turning, double time_s) {
    if (turning->poses < 2) {
        return turning->poses == 1 ? turning->rotation[0] : (struct rotation){.real = 1};
    }
    int low = 0, high = turning->poses - 1;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(turning->time_s[middle] <= time_s ? &low : &high) = middle;
    }
    double share = clamp(
        (time_s - turning->time_s[low]) / (turning->time_s[high] - turning->time_s[low]), 0, 1);
    struct rotation step = after(turning->rotation[high], inverse_rotation(turning->rotation[low]));
    double sine = point_length(step.axis);
    if (sine < 1e-9) {
        return turning->rotation[low];
    }
    tyto_point axis = point_scaled(step.axis, copysign(1 / sine, step.real));
    return after(about(axis, share * atan2(sine, fabs(step.real)) * 360 / PI),
                 turning->rotation[low]);
}
