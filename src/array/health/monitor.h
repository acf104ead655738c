/* Takes blocks from a recording as it passes, and tests its channels on them. */
#ifndef TYTO_ARRAY_HEALTH_MONITOR_H
#define TYTO_ARRAY_HEALTH_MONITOR_H

#include "array/health/diagnosis.h"

struct monitor_settings {
    const struct geometry *array; /* a microphone for each channel */
    double rate, speed, full_scale;
    const double *gain; /* of each channel's calibration, or NULL */
    int64_t frames;     /* of the stretches that are tested, so that short ones get short blocks */
    int capacity;       /* blocks */
};

struct monitor;

/* NULL on failure. The array and the gains must outlive it. */
struct monitor *monitor_create(struct arena *arena, const struct monitor_settings *settings);

int monitor_block(const struct monitor *monitor);

/* Takes one block, in place of the oldest if it is full. Channel i's sample t is
 * samples[offset[i] + t * stride]. */
void monitor_take(struct monitor *monitor, const float *samples, const int *offset, int stride);
void monitor_clear(struct monitor *monitor);

struct field_sample monitor_sample(const struct monitor *monitor);

/* As diagnose, on the blocks that it holds; the healths need only their channels' numbers. A
 * microphone that is dead for an eighth of them counts as dead. */
bool monitor_diagnose(struct monitor *monitor, struct diagnosis *diagnosis);

#endif
