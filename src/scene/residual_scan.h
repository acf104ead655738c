/* Finds the plane wave that explains most of a residual. It needs no network, so it shows what the
 * networks have missed. */
#ifndef TYTO_SCENE_RESIDUAL_SCAN_H
#define TYTO_SCENE_RESIDUAL_SCAN_H

#include "array/receiver.h"
#include "base/arena.h"

enum { MAX_SCANNED_CHANNELS = 8 };

struct residual_scan;

/* NULL on failure. */
struct residual_scan *residual_scan_create(struct arena *arena, const struct receiver *receiver,
                                           double rate);

/* Takes one sample of the residual on each channel, and the sum of the objects on the first. */
void scan_sample(struct residual_scan *scan, const float *residual, float objects);

struct scan_peak {
    tyto_point direction;
    double share; /* of the residual: 0 for diffuse sound, and 1 for one wave that no object has */
};

/* Gives the peak of the samples since the last call. */
struct scan_peak take_scan_peak(struct residual_scan *scan);

#endif
