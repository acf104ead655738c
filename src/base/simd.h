/* Vectors as wide as the instruction set being compiled. For kernel files only. */
#ifndef TYTO_BASE_SIMD_H
#define TYTO_BASE_SIMD_H

#include "base/common.h"

#include <string.h>

#if defined(KERNELS_AVX512)
#define VECTOR_BYTES 64
#define THIS_TABLE(name) name##_avx512
#elif defined(KERNELS_AVX2)
#define VECTOR_BYTES 32
#define THIS_TABLE(name) name##_avx2
#else
#define VECTOR_BYTES 16
#define THIS_TABLE(name) name##_baseline
#endif

enum { LANES = VECTOR_BYTES / sizeof(float) };

typedef float vfloat __attribute__((vector_size(VECTOR_BYTES)));

typedef int32_t vint __attribute__((vector_size(VECTOR_BYTES)));

#define UNROLLED _Pragma("GCC unroll 32")
#define INLINED inline __attribute__((always_inline))

static inline vfloat vload(const float *from) {
    vfloat value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void vstore(float *to, vfloat value) {
    memcpy(to, &value, sizeof value);
}

static inline float vsum(vfloat value) {
    typedef float four __attribute__((vector_size(16)));
    four parts[LANES / 4], sum = {0};
    memcpy(parts, &value, sizeof value);
    UNROLLED for (int i = 0; i < LANES / 4; i++) {
        sum = i == 0 ? parts[0] : sum + parts[i];
    }
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

static inline vfloat vselect(vint condition, vfloat yes, vfloat no) {
    return (vfloat)(((vint)yes & condition) | ((vint)no & ~condition));
}

/* first, first + 1, ... */
static inline vint vcount(int first) {
    static const int32_t counts[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vint value;
    memcpy(&value, counts, sizeof value);
    return value + first;
}

static inline float vmax(vfloat value) {
    float lanes[LANES];
    vstore(lanes, value);
    UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
        for (int i = 0; i < half; i++) {
            if (lanes[i + half] > lanes[i]) {
                lanes[i] = lanes[i + half];
            }
        }
    }
    return lanes[0];
}

/* Lane i of the result is lane order[i] of a and b laid end to end. */
static INLINED vfloat vshuffle(vfloat a, vfloat b, vint order) {
#ifdef __clang__
    vfloat picked = {0};
    UNROLLED for (int i = 0; i < LANES; i++) {
        picked[i] = order[i] < LANES ? a[order[i]] : b[order[i] - LANES];
    }
    return picked;
#else
    return __builtin_shuffle(a, b, order);
#endif
}

/* Interleaving the upper rows with the lower ones, log2(LANES) times, transposes a square. */
static INLINED void vtranspose(vfloat rows[LANES]) {
    vint order = (vcount(0) >> 1) + (vcount(0) & 1) * LANES;
    UNROLLED for (int round = 1; round < LANES; round *= 2) {
        vfloat mixed[LANES];
        UNROLLED for (int i = 0; i < LANES / 2; i++) {
            mixed[2 * i] = vshuffle(rows[i], rows[i + LANES / 2], order);
            mixed[2 * i + 1] = vshuffle(rows[i], rows[i + LANES / 2], order + LANES / 2);
        }
        UNROLLED for (int i = 0; i < LANES; i++) {
            rows[i] = mixed[i];
        }
    }
}

/* To the nearest whole number, for magnitudes below 2^22. */
static inline vfloat vround(vfloat value) {
    return (value + 0x1.8p23F) - 0x1.8p23F;
}

#endif
