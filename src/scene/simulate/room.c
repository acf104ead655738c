#include "scene/simulate/room.h"

#include "array/image_sources.h"
#include "array/propagation.h"
#include "dsp/linalg.h"

#include <limits.h>

/* Sound takes this many samples to travel a metre. */
#define SAMPLES_PER_METRE (SCENE_RATE / DEFAULT_SPEED_OF_SOUND)
/* Paths of up to this many metres, about 80 ms, are exact. Longer ones are drawn at random. */
#define EXACT_METRES 28.0
/* Paths of up to this many reflections follow a source as it moves. */
enum { EARLY_ORDER = 4 };
/* A pulse without any delay peaks at this tap. */
enum { PULSE_CENTRE = PULSE_TAPS / 2 - 1 };
/* A sphere's response is summed over this many frequencies, twice as many as a pulse has taps. */
enum { SPHERE_BINS = 64 };

static double taper(double time) {
    return square(cos(PI * time / PULSE_TAPS));
}

static void make_delay_pulses(struct listener *listener) {
    for (int shape = 0; shape <= PULSE_SHAPES; shape++) {
        double pulse[PULSE_TAPS], sum = 0;
        for (int tap = 0; tap < PULSE_TAPS; tap++) {
            double time = tap - PULSE_CENTRE - (double)shape / PULSE_SHAPES;
            pulse[tap] = taper(time) * (time == 0 ? 1 : sin(PI * time) / (PI * time));
            sum += pulse[tap];
        }
        for (int tap = 0; tap < PULSE_TAPS; tap++) {
            listener->pulse[shape][tap] = (float)(pulse[tap] / sum);
        }
    }
}

/* The response fades out towards the Nyquist frequency, so that the pulse is short. */
static void make_sphere_pulses(struct listener *listener) {
    for (int bin = 0; bin < SPHERE_BINS; bin++) {
        double place = (bin + 0.5) / SPHERE_BINS;
        double weight = square(sin(PI / 2 * fmin((1 - place) / 0.15, 1))) / SPHERE_BINS;
        struct sphere_series series =
            sphere_series(listener->receiver.radius, place * SCENE_RATE / 2);
        double complex first = weight * cexp(-I * PI * place * PULSE_CENTRE),
                       turn = cexp(I * PI * place);
        for (int shape = 0; shape <= PULSE_SHAPES; shape++) {
            double complex value = first * sphere_pressure(&series, cos(PI * shape / PULSE_SHAPES));
            for (int tap = 0; tap < PULSE_TAPS; tap++, value *= turn) {
                listener->pulse[shape][tap] += (float)creal(value);
            }
        }
    }
}

struct listener *listener_create(struct arena *arena, const struct receiver *receiver) {
    int size = receiver->count * receiver->count;
    struct listener *listener = NEW(arena, struct listener, 1);
    float *roots = NEW(arena, float, STFT_BINS *size);
    if (arena->failed) {
        return NULL;
    }
    listener->receiver = *receiver;
    listener->diffuse_root = roots;
    (receiver->kind == RECEIVER_RIGID ? make_sphere_pulses : make_delay_pulses)(listener);
    for (int bin = 0; bin < STFT_BINS; bin++) {
        double covariance[MAX_RECEIVER_CHANNELS * MAX_RECEIVER_CHANNELS],
            values[MAX_RECEIVER_CHANNELS];
        diffuse_covariance(receiver, bin_frequency(bin), covariance);
        symmetric_power(receiver->count, covariance, 0, 0.5, values, roots + bin * size);
    }
    return listener;
}

double sabine_reflection(tyto_point size, double seconds) {
    double surface = 2 * (size.x * size.y + size.y * size.z + size.x * size.z);
    return sqrt(fmax(1 - 0.161 * size.x * size.y * size.z / (surface * seconds), 0));
}

/* `image` counts from the centre of the array, and `strength` is its pressure at 1 m. */
static void add_arrival(const struct listener *listener, tyto_point image, double strength,
                        struct response_buffer buffer) {
    const struct receiver *receiver = &listener->receiver;
    double range = point_length(image);
    tyto_point u = point_scaled(image, 1 / range);
    for (int i = 0; i < receiver->count; i++) {
        double length = point_distance(image, receiver->position[i]), gain = strength / length;
        double delay = length * SAMPLES_PER_METRE, place = delay - (int)delay;
        if (receiver->kind == RECEIVER_RIGID) {
            gain = strength / range;
            delay = range * SAMPLES_PER_METRE + 0.5;
            place = angle_deg(u, point_unit(receiver->position[i])) / 180;
        } else {
            gain *= capsule_gain(receiver, i, u);
        }
        int start = (int)delay - PULSE_CENTRE;
        if (start >= 0 && start + PULSE_TAPS <= buffer.taps) {
            const float *pulse = listener->pulse[(int)(place * PULSE_SHAPES + 0.5)];
            float *to = buffer.response + i * buffer.stride + start, scale = (float)gain;
#pragma omp simd
            for (int tap = 0; tap < PULSE_TAPS; tap++) {
                to[tap] += scale * pulse[tap];
            }
        }
    }
}

/* Adds the images of the walk that have at least `least_order` reflections and lie within `range`.
 */
static void add_images(const struct listener *listener, const struct room *room, tyto_point source,
                       struct image_walk walk, int least_order, double range,
                       struct response_buffer buffer) {
    const double wall[3][2] = {{0, room->size.x}, {0, room->size.y}, {0, room->size.z}};
    const tyto_point kept = room->reflection;
    while (next_image(&walk)) {
        const int *count = walk.image.count;
        tyto_point image = point_minus(image_place(wall, walk.image, source), room->centre);
        if (image_order(walk.image) >= least_order && point_length(image) < range) {
            double strength = pow(kept.x, abs(count[0])) * pow(kept.y, abs(count[1])) *
                              pow(kept.z, abs(count[2]));
            add_arrival(listener, image, strength, buffer);
        }
    }
}

void add_early_response(const struct listener *listener, const struct room *room, tyto_point source,
                        double shadow, struct response_buffer buffer) {
    add_images(listener, room, source, images_up_to(EARLY_ORDER), 0, INFINITY, buffer);
    tyto_point direct = point_minus(source, room->centre), mirrored = direct;
    add_arrival(listener, direct, -shadow, buffer);
    mirrored.z = -2 * room->table_depth - direct.z;
    if (direct.z > 0) {
        add_arrival(listener, mirrored, (1 - shadow) * room->table_reflection, buffer);
    }
}

tyto_point random_direction(struct random *random) {
    for (;;) {
        double a = random_uniform(random, -1, 1), b = random_uniform(random, -1, 1);
        double square_sum = a * a + b * b;
        if (square_sum < 1) {
            double scale = 2 * sqrt(1 - square_sum);
            return (tyto_point){a * scale, b * scale, 1 - 2 * square_sum};
        }
    }
}

/* A low-pass that closes as time passes. */
static void dull(double tempo, int taps, float *response) {
    float low = 0, step = (float)(tempo / SCENE_RATE);
    for (int tap = 0; tap < taps; tap++) {
        low += (response[tap] + 1e-20F - low) / (1 + step * (float)tap);
        response[tap] = low;
    }
}

/* Images fill space evenly, one per room volume. One random arrival per sample stands for those of
 * its shell, and has met the walls that lie in its direction. */
void add_late_response(const struct listener *listener, const struct room *room, tyto_point source,
                       struct random *random, struct response_buffer buffer) {
    const tyto_point size = room->size, kept = room->reflection;
    struct image_walk walk = {.reach = {(int)(EXACT_METRES / size.x) + 1,
                                        (int)(EXACT_METRES / size.y) + 1,
                                        (int)(EXACT_METRES / size.z) + 1},
                              .most_order = INT_MAX};
    add_images(listener, room, source, walk, EARLY_ORDER + 1, EXACT_METRES, buffer);
    tyto_point loss = {log(kept.x + 1e-9), log(kept.y + 1e-9), log(kept.z + 1e-9)};
    double shell = sqrt(4 * PI / (size.x * size.y * size.z * SAMPLES_PER_METRE));
    for (int tap = (int)(EXACT_METRES * SAMPLES_PER_METRE); tap < buffer.taps; tap++) {
        double range = (tap + random_uniform(random, 0, 1)) / SAMPLES_PER_METRE;
        tyto_point image = point_scaled(random_direction(random), range);
        tyto_point walls = {fabs(image.x) / size.x, fabs(image.y) / size.y, fabs(image.z) / size.z};
        if (walls.x + walls.y + walls.z > EARLY_ORDER + 0.5) {
            double sign = random_bits(random) & 1 ? 1 : -1;
            add_arrival(listener, image, sign * shell * range * exp(point_dot(walls, loss)),
                        buffer);
        }
    }
    for (int i = 0; i < listener->receiver.count && room->dulling > 0; i++) {
        dull(room->dulling, buffer.taps, buffer.response + i * buffer.stride);
    }
}
