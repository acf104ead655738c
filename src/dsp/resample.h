/* A change of sample rate, through libsoxr. */
#ifndef TYTO_DSP_RESAMPLE_H
#define TYTO_DSP_RESAMPLE_H

#include <stdbool.h>
#include <stddef.h>

struct sampled {
    float *value;
    size_t count;
    double rate;
};

/* Both begin at the same instant. Fills `to`, with zeros where `from` has ended. False if memory
 * runs out. */
bool resample(struct sampled from, struct sampled to);

#endif
