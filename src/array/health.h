/* What the cross-spectra of an array say about each of its channels. */
#ifndef TYTO_ARRAY_HEALTH_H
#define TYTO_ARRAY_HEALTH_H

#include "array/geometry.h"
#include "dsp/spectra.h"
#include "tyto/check.h"

/* The array has a microphone for each channel of the spectra. One without size, as in ambisonics,
 * is only tested for dead and duplicated channels. */
struct examination {
    const struct geometry *array;
    const struct spectra *spectra;
    double speed;
    tyto_channel_health *health; /* with the channels' numbers, and any faults that are known */
};

/* False if memory runs out. */
bool examine_channels(const struct examination *examination);

/* The two tests of phase, for channels that have no fault so far. */
bool find_late_channels(const struct examination *examination);
void find_inverted_channels(const struct examination *examination);

#endif
