/* Which channels, or groups of channels, do not fit the sound field that the others see. */
#ifndef TYTO_ARRAY_HEALTH_DIAGNOSIS_H
#define TYTO_ARRAY_HEALTH_DIAGNOSIS_H

#include "array/geometry.h"
#include "array/health/sample.h"
#include "tyto/check.h"

struct diagnosis {
    /* [channels]. Set their numbers, and any that are stuck or clipped. `level_db` is not filled.
     */
    tyto_channel_health *health;
    /* Of each channel that fits or can be corrected, from the others' median, where the array is so
     * small against the waves that all hear alike. NAN if the sound does not tell. */
    double sensitivity_db[MAX_CHANNELS];
    bool has_sound; /* without it, only silent, stuck and copied channels are found */
    bool gain_tie;  /* about as many channels are of one gain as of another */
    /* Whether to test if any source explains the delays between the channels that fit; and then the
     * share that the best one does, or NAN if the sound does not tell. */
    bool tests_geometry;
    double geometry_fit;
};

/* The array has a microphone for each channel. One without size, as in ambisonics, is not tested
 * against the field. False if memory runs out. */
bool diagnose(const struct field_sample *sample, const struct geometry *array, double speed,
              struct diagnosis *diagnosis);

/* What undoes the fault: 1 if there is none, and 0 if nothing does. */
double correction_factor(const tyto_channel_health *health);

#endif
