#include "array/propagation.h"

#include "base/beam_kernels.h"

tyto_point path_gradient(tyto_point source, tyto_point receiver, tyto_point mach) {
    tyto_point line = point_minus(receiver, source);
    double along = point_dot(mach, line), beta2 = 1 - point_dot(mach, mach);
    double root = sqrt(along * along + beta2 * point_dot(line, line));
    return point_minus(point_scaled(mach, (1 - along / root) / beta2),
                       point_scaled(line, 1 / root));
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
