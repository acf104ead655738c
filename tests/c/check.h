/* cmocka, and what the C tests share. */
#ifndef TYTO_TESTS_CHECK_H
#define TYTO_TESTS_CHECK_H

#include "base/arena.h"
#include "base/random.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_near(value, wanted, tolerance)                                                      \
    do {                                                                                           \
        double ours = (value), theirs = (wanted);                                                  \
        if (!(fabs(ours - theirs) <= (tolerance))) {                                               \
            fail_msg("%s is %.9g, not %.9g", #value, ours, theirs);                                \
        }                                                                                          \
    } while (0)

static inline float *random_floats(struct arena *arena, struct random *random, size_t count) {
    float *values = NEW(arena, float, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)random_uniform(random, -1, 1);
    }
    return values;
}

#endif
