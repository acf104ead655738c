#include "map/cases.h"

#include "base/beam_kernels.h"
#include "dsp/linalg.h"

#include <string.h>

/* Sources scatter by this share of the region's size, as in the paper's Table 1. */
#define POSITION_SIGMA 0.1688
/* Sources lie at least this share of the region's size apart. */
#define LEAST_SPACING 0.015
/* Microphones scatter by this many apertures, as in the paper's Table 1. */
#define MICROPHONE_SIGMA 0.001
/* The sources' squared pressures have this Rayleigh scale in Pa^2, as in the paper's Table 1. */
#define POWER_SCALE 5.0
/* The paper samples at this rate in Hz, for an aperture of 1 m at 343 m/s. */
#define PAPER_RATE 13720.0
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
            drawn->power[drawn->count] = random_rayleigh(random, POWER_SCALE);
            total += drawn->power[drawn->count];
            drawn->count++;
        }
    }
    drawn->noise_power = total * random_uniform(random, 1e-5, 0.1);
    drawn->snapshots = (int)(2 * random_uniform(random, 1, 10) * space->blocks_per_second - 1);
}

/* The lowest edge of the array and of the region. */
static double lowest_y(const struct case_space *space) {
    double lowest = space->centre.y - space->height / 2;
    for (int i = 0; i < space->array.count; i++) {
        lowest = fmin(lowest, space->array.position[i].y);
    }
    return lowest;
}

struct flaws domain_flaws(const struct case_space *space, tyto_domain domain) {
    struct flaws flaws = {0};
    if (domain != TYTO_DOMAIN_PAPER) {
        flaws.transfer_error = 0.16; /* about 1 dB and 7 degrees */
        flaws.shared = 0.3;
    }
    if (domain == TYTO_DOMAIN_GROUND) {
        flaws.ground_y = lowest_y(space) - 0.15 * space->aperture;
        flaws.reflection = 0.7;
    }
    return flaws;
}

struct flaws draw_flaws(const struct case_space *space, struct random *random) {
    struct flaws flaws = {0};
    if (random_uniform(random, 0, 1) < 0.25) {
        return flaws;
    }
    flaws.position_error = random_uniform(random, 0, 0.002);
    flaws.speed_error = 0.003 * random_normal(random);
    flaws.transfer_error = random_uniform(random, 0, 0.25);
    flaws.shared = random_uniform(random, 0, 1);
    if (random_uniform(random, 0, 1) < 0.25) {
        flaws.ground_y = lowest_y(space) - random_uniform(random, 0.05, 0.5) * space->aperture;
        flaws.reflection = random_uniform(random, 0.2, 1);
    }
    return flaws;
}

void draw_microphones(const struct case_space *space, const struct flaws *flaws,
                      struct random *random, tyto_point *actual) {
    double sigma = (MICROPHONE_SIGMA + flaws->position_error) * space->aperture;
    for (int i = 0; i < space->array.count; i++) {
        double complex error = random_complex_normal(random) * sqrt(2.0) * sigma;
        actual[i] = space->array.position[i];
        actual[i].x += creal(error);
        actual[i].y += cimag(error);
    }
}

static void radiate(int count, const tyto_point *microphones, tyto_point source, double strength,
                    double wavelength, double complex *pressure) {
    double length[MAX_CHANNELS], gain[MAX_CHANNELS];
    for (int i = 0; i < count; i++) {
        length[i] = point_distance(source, microphones[i]);
        gain[i] = strength / length[i];
    }
    beam_kernels()->phasors(count, length, gain, wavelength, pressure);
}

static void divide_by_reference(const struct case_space *space, double complex *transfer) {
    double complex factor = 1 / transfer[space->reference];
    for (int i = 0; i < space->array.count; i++) {
        transfer[i] *= factor;
    }
}

/* Errors are relative to the reference microphone, which therefore has none. */
static void distort(const struct case_space *space, const struct flaws *flaws, int sources,
                    struct random *random, double complex *transfer) {
    double common = flaws->transfer_error * sqrt(flaws->shared);
    double own = flaws->transfer_error * sqrt(1 - flaws->shared);
    for (int i = 0; i < space->array.count; i++) {
        double complex factor = 1 + common * random_complex_normal(random);
        for (int j = 0; j < sources && i != space->reference; j++) {
            transfer[j * space->array.count + i] *= factor + own * random_complex_normal(random);
        }
    }
}

void monopole_transfer(const struct case_space *space, const tyto_point *microphones,
                       const struct source_case *drawn, const struct flaws *flaws, double frequency,
                       struct random *random, double complex *transfer) {
    int m = space->array.count;
    double wavelength = space->speed * (1 + flaws->speed_error) / frequency;
    for (int j = 0; j < drawn->count; j++) {
        tyto_point source = drawn->position[j];
        radiate(m, microphones, source, 1, wavelength, transfer + j * m);
        if (flaws->reflection != 0) {
            double complex reflected[MAX_CHANNELS];
            source.y = 2 * flaws->ground_y - source.y;
            radiate(m, microphones, source, flaws->reflection, wavelength, reflected);
            for (int i = 0; i < m; i++) {
                transfer[j * m + i] += reflected[i];
            }
        }
        divide_by_reference(space, transfer + j * m);
    }
    if (flaws->transfer_error > 0) {
        distort(space, flaws, drawn->count, random, transfer);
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
        divide_by_reference(space, transfer + j * m);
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

void source_factor(const struct case_space *space, const struct source_case *drawn,
                   const double complex *transfer, struct random *random, double *source_power,
                   double complex *factor) {
    int count = drawn->count;
    double complex sources[MAX_CASE_SOURCES * MAX_CASE_SOURCES];
    for (int j = 0; j < count; j++) {
        source_power[j] = drawn->power[j] * bin_share(space);
    }
    covariance_factor(random, count, drawn->snapshots, source_power, sources);
    multiply(AS_IS, AS_IS, space->array.count, count, count, 1, transfer, sources, 0, factor);
}

void case_matrix(const struct case_space *space, const struct source_case *drawn,
                 const double complex *transfer, struct random *random, double complex *scratch,
                 const struct case_bin *bin) {
    int m = space->array.count, count = drawn->count;
    /* C = F F^H, where F is the noise factor beside H times the source factor. With cross terms,
     * the noise of as many snapshots as there are sources falls into the second part. */
    int mixed = random && drawn->cross_terms ? count : 0;
    double each = drawn->noise_power * bin_share(space) / drawn->snapshots;
    for (int i = 0; i < m; i++) {
        bin->noise_power[i] = each * (drawn->snapshots - mixed);
    }
    double complex *signal = scratch + m * m;
    source_factor(space, drawn, transfer, random, bin->source_power, signal);
    covariance_factor(random, m, drawn->snapshots - mixed, bin->noise_power, scratch);
    for (int i = 0; i < mixed * m; i++) {
        double complex noise = sqrt(each) * random_complex_normal(random);
        signal[i] += noise;
        bin->noise_power[i % m] += norm2(noise);
    }
    outer_product_by_rows(m, m + count, scratch, bin->matrix);
}
