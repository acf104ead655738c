/* The signal of a simulated source, which can be read at any time. */
#ifndef TYTO_MAP_SOURCE_SIGNAL_H
#define TYTO_MAP_SOURCE_SIGNAL_H

#include "base/random.h"

struct source_signal {
    double power;   /* its mean square or, for a knock, that times seconds */
    double tone;    /* Hz; 0 for white noise */
    double knock_s; /* 0 for a steady sound */
    double delay_s; /* of its way to the reference, which its responses leave out */
    uint64_t seed;
};

void read_source_signal(const struct source_signal *source_signal, double rate, int64_t first,
                        int count, float *signal);

#endif
