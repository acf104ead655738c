#include "array/propagation.h"

#include "base/beam_kernels.h"

#include <string.h>

#define GRAZING 1e-9 /* This least squared cosine keeps a ray along the layer finite. */

static double uniform_path(tyto_point source, tyto_point receiver, tyto_point mach,
                           tyto_point *slope) {
    double length = 0, slopes[3];
    beam_kernels_baseline.trace(1, &receiver, source, mach, &length, slopes);
    *slope = (tyto_point){slopes[0], slopes[1], slopes[2]};
    return length;
}

/* Adds the second derivatives of a uniform path by x and y: xx, xy and yy. */
static void add_curvature(tyto_point line, tyto_point mach, double curvature[3]) {
    double along = point_dot(mach, line), beta2 = 1 - point_dot(mach, mach);
    double root2 = along * along + beta2 * point_dot(line, line), scale = 1 / (beta2 * sqrt(root2));
    tyto_point g = point_plus(point_scaled(mach, along), point_scaled(line, beta2));
    curvature[0] += scale * (beta2 + mach.x * mach.x - g.x * g.x / root2);
    curvature[1] += scale * (mach.x * mach.y - g.x * g.y / root2);
    curvature[2] += scale * (beta2 + mach.y * mach.y - g.y * g.y / root2);
}

/* By Fermat's principle the sound crosses the layer where that takes least time. The time is convex
 * in that point, so Newton's method finds it if its steps are kept short. */
static double refracted_path(const struct sound_field *field, tyto_point source,
                             tyto_point receiver, tyto_point *slope) {
    enum { MOST_STEPS = 50 };
    const tyto_point still = {0, 0, 0};
    double inside = source.z - field->shear_z, outside = field->shear_z - receiver.z;
    if (inside * outside <= 0) {
        bool in_flow = outside * (field->shear_z - field->array.position[0].z) <= 0;
        return uniform_path(source, receiver, in_flow ? field->mach : still, slope);
    }
    tyto_point crossing = point_plus(
        source, point_scaled(point_minus(receiver, source), inside / (inside + outside)));
    for (int step = 0;; step++) {
        tyto_point onward;
        double first = uniform_path(source, crossing, field->mach, slope),
               second = uniform_path(crossing, receiver, still, &onward);
        double h[3] = {0}, gx = onward.x - slope->x, gy = onward.y - slope->y;
        if (gx * gx + gy * gy < 1e-12 || step == MOST_STEPS) {
            return first + second;
        }
        add_curvature(point_minus(crossing, source), field->mach, h);
        add_curvature(point_minus(receiver, crossing), still, h);
        double determinant = h[0] * h[2] - h[1] * h[1];
        tyto_point move = {(h[1] * gy - h[2] * gx) / determinant,
                           (h[1] * gx - h[0] * gy) / determinant, 0};
        crossing = point_plus(
            crossing, point_scaled(move, fmin(1, 0.4 * fmin(first, second) / point_length(move))));
    }
}

double path_length(const struct sound_field *field, tyto_point source, tyto_point receiver) {
    tyto_point unused;
    return field->has_shear_layer ? refracted_path(field, source, receiver, &unused)
                                  : uniform_path(source, receiver, field->mach, &unused);
}

void trace_paths(const struct sound_field *field, tyto_point source, double *length,
                 double *slopes) {
    int count = field->array.count;
    if (!field->has_shear_layer) {
        beam_kernels()->trace(count, field->array.position, source, field->mach, length, slopes);
        return;
    }
    for (int i = 0; i < count; i++) {
        tyto_point slope;
        length[i] = refracted_path(field, source, field->array.position[i], &slope);
        slopes[i] = slope.x;
        slopes[count + i] = slope.y;
        slopes[2 * count + i] = slope.z;
    }
}

static bool crosses_layer(const struct sound_field *field, tyto_point source, tyto_point receiver) {
    return field->has_shear_layer &&
           (source.z - field->shear_z) * (field->shear_z - receiver.z) > 0;
}

/* Amiet's (1978) correction for a thin layer, in three dimensions. The source's plane waves each
 * cross it with their own transmission, and the one along the ray has the stationary phase. All
 * wave vectors are in units of the wavenumber, and `trace` is the part of the ray's along the
 * layer. */
static double spreading_through_layer(const struct sound_field *field, tyto_point source,
                                      tyto_point receiver, tyto_point trace) {
    tyto_point mach = field->mach;
    double doppler = 1 - point_dot(mach, trace), sine2 = point_dot(trace, trace);
    double inside = sqrt(fmax(square(doppler) - sine2, GRAZING)),
           outside = sqrt(fmax(1 - sine2, GRAZING));
    double transmission = 2 * inside / (inside + square(doppler) * outside);
    /* The phase's second derivatives by the trace tell how far the ray tube has widened. */
    tyto_point ray = point_scaled(point_plus(point_scaled(mach, doppler), trace), 1 / inside),
               onward = point_scaled(trace, 1 / outside);
    double first = fabs(source.z - field->shear_z) / inside,
           second = fabs(field->shear_z - receiver.z) / outside;
    double xx = first * (1 - square(mach.x) + square(ray.x)) + second * (1 + square(onward.x)),
           yy = first * (1 - square(mach.y) + square(ray.y)) + second * (1 + square(onward.y)),
           xy = first * (ray.x * ray.y - mach.x * mach.y) + second * onward.x * onward.y;
    return inside * sqrt(xx * yy - xy * xy) / transmission;
}

double spreading_length(const struct sound_field *field, tyto_point source, tyto_point receiver) {
    if (!crosses_layer(field, source, receiver)) {
        return path_length(field, source, receiver);
    }
    tyto_point slope;
    refracted_path(field, source, receiver, &slope);
    return spreading_through_layer(field, source, receiver, (tyto_point){-slope.x, -slope.y, 0});
}

void trace_spreading(const struct sound_field *field, tyto_point source, const double *length,
                     const double *slopes, double *spreading) {
    int count = field->array.count;
    memcpy(spreading, length, count * sizeof *length);
    for (int i = 0; field->has_shear_layer && i < count; i++) {
        tyto_point receiver = field->array.position[i], trace = {-slopes[i], -slopes[count + i], 0};
        if (crosses_layer(field, source, receiver)) {
            spreading[i] = spreading_through_layer(field, source, receiver, trace);
        }
    }
}

/* That of the convected wave equation's Green's function, whose plane waves cross the layer. */
double reference_spreading(const struct sound_field *field, tyto_point source) {
    if (!crosses_layer(field, source, field->array.position[0])) {
        return path_length(field, source, field->reference);
    }
    tyto_point line = point_minus(field->reference, source), mach = field->mach;
    return sqrt(square(point_dot(mach, line)) +
                (1 - point_dot(mach, mach)) * point_dot(line, line));
}

double echo_gain(const struct sound_field *field, double ground_y, double reflection,
                 tyto_point source, double wavelength) {
    double direct = path_length(field, source, field->reference);
    double echo = path_length(field, mirrored(source, ground_y), field->reference),
           size = reflection * direct / echo;
    return 1 + size * (size + 2 * cos(2 * PI * (echo - direct) / wavelength));
}

double beam_width(const struct sound_field *field, double z, double frequency) {
    double aperture = geometry_aperture(&field->array);
    double height = z - geometry_centroid(&field->array).z;
    return field->speed / frequency * hypot(height, aperture / 2) / aperture;
}

/* The far-field pattern depends on sine / wavelength alone. Returns that ratio at the first
 * grating lobe along one heading, or `limit`. */
static double first_grating_lobe(const struct geometry *array, double heading, double step,
                                 double limit) {
    double along[MAX_CHANNELS], gain[MAX_CHANNELS], cosine = cos(heading), sine = sin(heading);
    double complex phasor[MAX_CHANNELS];
    for (int i = 0; i < array->count; i++) {
        along[i] = array->position[i].x * cosine + array->position[i].y * sine;
        gain[i] = 1.0 / array->count;
    }
    bool in_main_lobe = true;
    for (int n = 1; n * step < limit; n++) {
        beam_kernels()->phasors(array->count, along, gain, 1 / (n * step), phasor);
        double complex response = 0;
        for (int i = 0; i < array->count; i++) {
            response += phasor[i];
        }
        bool strong = creal(response * conj(response)) > 0.5;
        if (strong && !in_main_lobe) {
            return n * step;
        }
        in_main_lobe &= strong;
    }
    return limit;
}

double aliasing_frequency(const struct sound_field *field, double span, double limit) {
    double step = 0.25 / geometry_aperture(&field->array), nearest = limit * span / field->speed;
    int headings = 4 * (int)ceil(PI * nearest / step / 4);
    for (int i = 0; i < headings; i++) {
        nearest = first_grating_lobe(&field->array, PI * i / headings, step, nearest);
    }
    return nearest * field->speed / span;
}
