/* Elementary functions without branches or calls, so that loops over them vectorise. For kernel
 * files only. */
#ifndef TYTO_BASE_FAST_MATH_H
#define TYTO_BASE_FAST_MATH_H

#include "base/simd.h"

#include <math.h>

/* Within 2e-7 of the true value, relatively. Arguments are clipped so that no result is infinite
 * or subnormal, even when squared. */
static INLINED float fast_exp(float x) {
    if (x < -40) {
        x = -40;
    }
    if (x > 40) {
        x = 40;
    }
    float shifted = x * 1.44269504F + 0x1.8p23F, whole = shifted - 0x1.8p23F;
    float rest = x - whole * 0.693359375F + whole * 2.12194440e-4F, series = 1.0F / 720;
    series = series * rest + 1.0F / 120;
    series = series * rest + 1.0F / 24;
    series = series * rest + 1.0F / 6;
    series = (series * rest + 0.5F) * rest * rest + rest + 1;
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 127) << 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    return series * power;
}

/* For positive, normal arguments. */
static INLINED float fast_log(float x) {
    const int32_t root_half = 0x3f3504f3;
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    int32_t exponent = (bits - root_half) >> 23;
    bits -= exponent * (1 << 23);
    memcpy(&x, &bits, sizeof x);
    float s = (x - 1) / (x + 1), s2 = s * s;
    float series = ((s2 * (2.0F / 7) + 2.0F / 5) * s2 + 2.0F / 3) * s2 + 2;
    return s * series + 0.693147181F * (float)exponent;
}

static INLINED float fast_sigmoid(float x) {
    return 1 / (1 + fast_exp(-x));
}

static INLINED float fast_tanh(float x) {
    return 2 * fast_sigmoid(2 * x) - 1;
}

/* Each activation also gives its slope. */

/* The normal distribution's integral is 26.2.17 of Abramowitz and Stegun. */
static INLINED float gelu(float x, float *slope) {
    float density = 0.398942280F * fast_exp(-0.5F * x * x), t = 1 / (1 + 0.2316419F * fabsf(x));
    float series = (1.330274429F * t - 1.821255978F) * t + 1.781477937F;
    float tail = density * t * ((series * t - 0.356563782F) * t + 0.319381530F);
    float below = x > 0 ? 1 - tail : tail;
    *slope = below + x * density;
    return x * below;
}

static INLINED float mish(float x, float *slope) {
    float grown = fast_exp(x < 20 ? x : 20), n = grown * (grown + 2), share = 1 / (n + 2);
    *slope = n * share + x * (4 * grown * share) * ((grown + 1) * share);
    return x * n * share;
}

static INLINED float silu(float x, float *slope) {
    float open = fast_sigmoid(x);
    *slope = open * (1 + x * (1 - open));
    return x * open;
}

static INLINED float softplus(float x, float *slope) {
    float small = fast_exp(-fabsf(x));
    *slope = (x > 0 ? 1 : small) / (1 + small);
    return (x > 0 ? x : 0) + fast_log(1 + small);
}

static INLINED float sigmoid(float x, float *slope) {
    float y = fast_sigmoid(x);
    *slope = y * (1 - y);
    return y;
}

static INLINED float hyperbolic_tangent(float x, float *slope) {
    float y = fast_tanh(x);
    *slope = 1 - y * y;
    return y;
}

static INLINED float log_one_plus(float x, float *slope) {
    *slope = 1 / (1 + x);
    return fast_log(1 + x);
}

static INLINED float exponential(float x, float *slope) {
    *slope = fast_exp(x);
    return *slope;
}

#endif
