#include "map/cases.h"

#include "base/beam_kernels.h"
#include "dsp/linalg.h"

#include <string.h>

#define POSITION_SIGMA 0.1688  /* of the region's size */
#define LEAST_SPACING 0.015    /* the same */
#define MICROPHONE_SIGMA 0.001 /* apertures */
#define POWER_SCALE 5.0        /* Pa^2 */
#define PAPER_RATE 13720.0     /* for an aperture of 1 m at 343 m/s */
enum { PAPER_BLOCK = 128, MAX_REDRAWS = 1000 };

struct case_space monopole_space(const struct geometry *array, double z, double speed) {
    double aperture = geometry_aperture(array);
    return (struct case_space){
        .array = *array,
        .reference = geometry_central_microphone(array),
        .aperture = aperture,
        .speed = speed,
        .centre = {0, 0, z},
        .width = aperture,
        .height = aperture,
        .rate = PAPER_RATE * speed / DEFAULT_SPEED_OF_SOUND / aperture,
        .block = PAPER_BLOCK,
        .blocks_per_second = PAPER_RATE / PAPER_BLOCK,
    };
}

int nearest_measured(const struct case_space *space, tyto_point point) {
    int nearest = 0;
    double least = INFINITY;
    for (int i = 0; i < space->measured_count; i++) {
        tyto_point offset = point_minus(space->measured[i], point);
        double distance2 = square(offset.x) + square(offset.y);
        if (distance2 < least) {
            least = distance2;
            nearest = i;
        }
    }
    return nearest;
}

static double truncated_normal(struct random *random) {
    for (;;) {
        double value = POSITION_SIGMA * random_normal(random);
        if (fabs(value) < 0.5) {
            return value;
        }
    }
}

/* Draws source j. False if it comes too near an earlier one. */
static bool draw_position(const struct case_space *space, struct random *random,
                          struct source_case *drawn, int j) {
    tyto_point point = space->centre;
    point.x += space->width * truncated_normal(random);
    point.y += space->height * truncated_normal(random);
    if (space->measured) {
        drawn->measured_index[j] = nearest_measured(space, point);
        point = space->measured[drawn->measured_index[j]];
    }
    drawn->position[j] = point;
    for (int other = 0; other < j; other++) {
        if (point_distance(point, drawn->position[other]) <
            LEAST_SPACING * fmin(space->width, space->height)) {
            return false;
        }
    }
    return true;
}

void draw_case(const struct case_space *space, struct random *random, struct source_case *drawn) {
    int wanted = 1 + random_below(random, MAX_CASE_SOURCES);
    double total = 0;
    *drawn = (struct source_case){0};
    /* The limit on redraws matters only for a measured set with fewer points than sources. */
    for (int redraw = 0; drawn->count < wanted && redraw < MAX_REDRAWS; redraw++) {
        if (draw_position(space, random, drawn, drawn->count)) {
            total += drawn->power[drawn->count++] = random_rayleigh(random, POWER_SCALE);
        }
    }
    drawn->noise_power = total * random_uniform(random, 1e-5, 0.1);
    drawn->snapshots = (int)(2 * random_uniform(random, 1, 10) * space->blocks_per_second - 1);
}

void draw_microphones(const struct case_space *space, struct random *random, tyto_point *actual) {
    for (int i = 0; i < space->array.count; i++) {
        double complex error = random_complex_normal(random) * sqrt(2.0);
        actual[i] = space->array.position[i];
        actual[i].x += MICROPHONE_SIGMA * space->aperture * creal(error);
        actual[i].y += MICROPHONE_SIGMA * space->aperture * cimag(error);
    }
}

void monopole_transfer(const struct case_space *space, const tyto_point *microphones,
                       const struct source_case *drawn, double wavelength,
                       double complex *transfer) {
    int m = space->array.count;
    double length[MAX_CHANNELS], gain[MAX_CHANNELS];
    for (int j = 0; j < drawn->count; j++) {
        double to_reference = point_distance(drawn->position[j], microphones[space->reference]);
        for (int i = 0; i < m; i++) {
            double path = point_distance(drawn->position[j], microphones[i]);
            length[i] = path - to_reference;
            gain[i] = to_reference / path;
        }
        beam_kernels()->phasors(m, length, gain, wavelength, transfer + j * m);
    }
}

void measured_transfer(const struct case_space *space, const float *responses, int taps, int count,
                       double frequency, double complex *transfer) {
    int m = space->array.count;
    double complex turn = cexp(-2 * PI * I * frequency / space->rate), phasor = 1;
    memset(transfer, 0, sizeof *transfer * count * m);
    for (size_t tap = 0; tap < (size_t)taps; tap++, phasor *= turn) {
        for (size_t path = 0; path < (size_t)count * m; path++) {
            transfer[path] += phasor * responses[path * taps + tap];
        }
    }
    for (int j = 0; j < count; j++) {
        double complex at_reference = transfer[j * m + space->reference];
        for (int i = 0; i < m; i++) {
            transfer[j * m + i] /= at_reference;
        }
    }
}

void draw_wishart_factor(struct random *random, int size, int snapshots, double complex *factor) {
    double scale = 1 / sqrt(snapshots);
    memset(factor, 0, sizeof *factor * size * size);
    for (int column = 0; column < min_int(size, snapshots); column++) {
        factor[column * size + column] = scale * sqrt(random_gamma(random, snapshots - column));
        for (int row = column + 1; row < size; row++) {
            factor[column * size + row] = scale * random_complex_normal(random);
        }
    }
}

/* A factor of the Wishart matrix with the given mean diagonal, and the diagonal that it has. */
static void covariance_factor(struct random *random, int size, int snapshots, double *diagonal,
                              double complex *factor) {
    if (random) {
        draw_wishart_factor(random, size, snapshots, factor);
    }
    for (int row = 0; row < size; row++) {
        double amplitude = sqrt(diagonal[row]);
        diagonal[row] = 0;
        for (int column = 0; column < size; column++) {
            double complex *entry = &factor[column * size + row];
            *entry = amplitude * (random ? *entry : row == column);
            diagonal[row] += norm2(*entry);
        }
    }
}

void case_matrix(const struct case_space *space, const struct source_case *drawn,
                 const double complex *transfer, struct random *random, double complex *scratch,
                 const struct case_bin *bin) {
    int m = space->array.count, count = drawn->count;
    for (int j = 0; j < count; j++) {
        bin->source_power[j] = drawn->power[j] * bin_share(space);
    }
    for (int i = 0; i < m; i++) {
        bin->noise_power[i] = drawn->noise_power * bin_share(space);
    }
    /* C = F F^H, where F is the noise factor beside H times the source factor. */
    double complex sources[MAX_CASE_SOURCES * MAX_CASE_SOURCES], *signal = scratch + m * m;
    covariance_factor(random, count, drawn->snapshots, bin->source_power, sources);
    covariance_factor(random, m, drawn->snapshots, bin->noise_power, scratch);
    multiply(AS_IS, AS_IS, m, count, count, 1, transfer, sources, 0, signal);
    outer_product_by_rows(m, m + count, scratch, bin->matrix);
}
