#include "base/random.h"

#include <math.h>

static uint64_t split_mix(uint64_t *counter) {
    *counter += 0x9e3779b97f4a7c15U;
    uint64_t mixed = *counter;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

struct random random_create(uint64_t seed, uint64_t stream) {
    uint64_t counter = split_mix(&seed) + stream;
    counter = split_mix(&counter);
    struct random random;
    for (int i = 0; i < 4; i++) {
        random.state[i] = split_mix(&counter);
    }
    return random;
}

static uint64_t rotate_left(uint64_t bits, int count) {
    return (bits << count) | (bits >> (64 - count));
}

uint64_t random_bits(struct random *random) {
    uint64_t *s = random->state;
    uint64_t bits = rotate_left(s[0] + s[3], 23) + s[0], shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = rotate_left(s[3], 45);
    return bits;
}

int random_below(struct random *random, int bound) {
    return (int)(random_bits(random) % (uint64_t)bound);
}

double random_uniform(struct random *random, double low, double high) {
    double open_unit = ((double)(random_bits(random) >> 12) + 0.5) * 0x1p-52;
    return low + (high - low) * open_unit;
}

/* Marsaglia's polar method. */
double complex random_complex_normal(struct random *random) {
    for (;;) {
        double x = random_uniform(random, -1, 1), y = random_uniform(random, -1, 1);
        double radius2 = x * x + y * y;
        if (radius2 < 1) {
            return (x + I * y) * sqrt(-log(radius2) / radius2);
        }
    }
}

double random_log_uniform(struct random *random, double low, double high) {
    return low * pow(high / low, random_uniform(random, 0, 1));
}

bool random_bernoulli(struct random *random, double chance) {
    return random_uniform(random, 0, 1) < chance;
}

double random_normal(struct random *random) {
    return sqrt(2.0) * creal(random_complex_normal(random));
}

double random_rayleigh(struct random *random, double scale) {
    return scale * sqrt(-2 * log(random_uniform(random, 0, 1)));
}

/* Marsaglia and Tsang's rejection method. */
double random_gamma(struct random *random, double shape) {
    double mode = shape - 1.0 / 3;
    for (;;) {
        double normal = random_normal(random), root = 1 + normal / sqrt(9 * mode);
        double cube = root * root * root;
        if (root > 0 && log(random_uniform(random, 0, 1)) <
                            0.5 * normal * normal + mode * (1 - cube + log(cube))) {
            return mode * cube;
        }
    }
}
