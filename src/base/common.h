/* Constants and macros that every layer uses. */
#ifndef TYTO_BASE_COMMON_H
#define TYTO_BASE_COMMON_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PI 3.14159265358979323846
#define PASCAL2_AT_0_DB 4e-10
#define MAX_CHANNELS 1024

#ifdef __clang__ /* glibc defines it for GCC only */
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#endif

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

static inline int min_int(int a, int b) {
    return a < b ? a : b;
}

static inline int max_int(int a, int b) {
    return a > b ? a : b;
}

static inline int round_up(int value, int multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static inline double clamp(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

static inline float limited(float value, float reach) {
    return value < -reach ? -reach : value > reach ? reach : value;
}

static inline double logistic(double logit) {
    return 1 / (1 + exp(-logit));
}

static inline double square(double value) {
    return value * value;
}

#endif
