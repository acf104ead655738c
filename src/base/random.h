/* Seeded random numbers (xoshiro256++). */
#ifndef TYTO_BASE_RANDOM_H
#define TYTO_BASE_RANDOM_H

#include "base/common.h"

#include <complex.h>

struct random {
    uint64_t state[4];
};

/* Streams of one seed are independent, so work can be shared out in any order. */
struct random random_create(uint64_t seed, uint64_t stream);

uint64_t random_bits(struct random *random);
int random_below(struct random *random, int bound);
double random_uniform(struct random *random, double low, double high);
double random_log_uniform(struct random *random, double low, double high);
bool random_bernoulli(struct random *random, double chance);
double random_normal(struct random *random);
/* Circular, with E|z|^2 = 1. */
double complex random_complex_normal(struct random *random);
double random_rayleigh(struct random *random, double scale);
/* Scale 1; shape is at least 1. */
double random_gamma(struct random *random, double shape);

#endif
