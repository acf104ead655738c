#include "map/motion/tacho.h"

#include <math.h>

/* A gap of this many times its neighbour is a fault: a missed pulse gives 2, and no rotor slows
 * so fast. */
#define UNEVEN 1.4

void find_pulses(struct pulse_finder *f, const float *samples, int count, int stride,
                 int64_t first) {
    double middle = (f->low + f->high) / 2, quarter = (f->high - f->low) / 4;
    for (int t = 0; t < count; t++) {
        float now = samples[(size_t)t * stride];
        if (f->before < middle && now >= middle) {
            f->crossing = (double)(first + t) - (now - middle) / (now - f->before);
        }
        if (f->armed && now > middle + quarter) {
            vector_append(&f->times, &f->crossing, sizeof f->crossing);
            f->armed = false;
        }
        f->armed |= now < middle - quarter;
        f->before = now;
    }
}

int find_uneven_pulse(const double *times, int count) {
    for (int i = 2; i < count; i++) {
        if (fabs(log((times[i] - times[i - 1]) / (times[i - 1] - times[i - 2]))) > log(UNEVEN)) {
            return i;
        }
    }
    return 0;
}
