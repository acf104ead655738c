/* Checks of the numbers that callers pass. */
#ifndef TYTO_INPUT_BOUNDS_H
#define TYTO_INPUT_BOUNDS_H

#include "base/context.h"
#include "base/text.h"
#include "tyto/map.h"

struct bounded {
    const char *option;
    double value, low, high;
    bool zero_is_default;
};

tyto_status check_bounds(tyto_context *context, const struct bounded *values, int count);

#define CHECK_BOUNDS(context, ...)                                                                 \
    check_bounds(context, (struct bounded[]){__VA_ARGS__},                                         \
                 COUNT_OF(((struct bounded[]){__VA_ARGS__})))

/* Beyond these limits, a number is taken for a mistake. No method depends on them. */
#define LONGEST_M 1e5
#define LOWEST_HZ 0.01
#define HIGHEST_HZ 1e8
#define HIGHEST_RATE_HZ 1e8
#define SLOWEST_SOUND 10.0
#define FASTEST_SOUND 2e4
#define FASTEST_RPM 1e7
enum { MIN_BLOCK = 16, MAX_BLOCK = 1 << 17 };

/* The unit must not be AUTO. */
static inline double metres_per_unit(tyto_unit unit) {
    static const double metres[] = {
        [TYTO_UNIT_M] = 1, [TYTO_UNIT_CM] = 0.01, [TYTO_UNIT_MM] = 0.001};
    return metres[unit];
}

/* NULL is valid. */
tyto_status check_region(tyto_context *context, const tyto_region *region);

#endif
