#include "map/source_signal.h"

#include <math.h>

/* A knock's amplitude falls by a factor of e in this many seconds. */
#define KNOCK_DECAY_S 5e-3
enum { PAGE = 256, KNOCK_DECAYS = 12 };

/* Each page of the noise has a random stream of its own. */
static void put_noise(uint64_t seed, int64_t first, int count, float *signal) {
    for (int64_t page = (int64_t)floor((double)first / PAGE); page * PAGE < first + count; page++) {
        struct random random = random_create(seed, (uint64_t)page);
        for (int64_t at = page * PAGE - first; at < (page + 1) * PAGE - first; at += 2) {
            double complex pair = M_SQRT2 * random_complex_normal(&random);
            if (at >= 0 && at < count) {
                signal[at] = (float)creal(pair);
            }
            if (at + 1 >= 0 && at + 1 < count) {
                signal[at + 1] = (float)cimag(pair);
            }
        }
    }
}

static void put_carrier(const struct source_signal *source_signal, double rate, int64_t first,
                        int count, float *signal) {
    if (source_signal->tone == 0) {
        put_noise(source_signal->seed, first, count, signal);
        return;
    }
    for (int t = 0; t < count; t++) {
        signal[t] =
            (float)(M_SQRT2 * sin(2 * PI * source_signal->tone / rate * (double)(first + t)));
    }
}

static double envelope(double since_s) {
    return since_s >= 0 && since_s < KNOCK_DECAYS * KNOCK_DECAY_S ? exp(-since_s / KNOCK_DECAY_S)
                                                                  : 0;
}

/* A knock is too short for its noise to have the mean energy. */
static double knock_energy(const struct source_signal *source_signal, double rate, int64_t onset) {
    double energy = 0;
    float carrier[PAGE] = {0};
    for (int at = 0; at < KNOCK_DECAYS * KNOCK_DECAY_S * rate; at += PAGE) {
        put_carrier(source_signal, rate, onset + at, PAGE, carrier);
        for (int t = 0; t < PAGE; t++) {
            energy += square(carrier[t] * envelope((at + t) / rate)) / rate;
        }
    }
    return energy;
}

void read_source_signal(const struct source_signal *source_signal, double rate, int64_t first,
                        int count, float *signal) {
    bool knocks = source_signal->knock_s > 0;
    int64_t onset = llround(source_signal->knock_s * rate);
    double amplitude =
        sqrt(source_signal->power / (knocks ? knock_energy(source_signal, rate, onset) : 1));
    put_carrier(source_signal, rate, first, count, signal);
    for (int t = 0; t < count; t++) {
        signal[t] *=
            (float)(amplitude * (knocks ? envelope((double)(first + t - onset) / rate) : 1));
    }
}
