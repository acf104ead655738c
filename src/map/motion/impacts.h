/* Finds impacts in a stream, by the rise of its power in a band. */
#ifndef TYTO_MAP_MOTION_IMPACTS_H
#define TYTO_MAP_MOTION_IMPACTS_H

#include "base/arena.h"

/* The median of this many channels counts, so that a fault of one is no impact. */
enum { IMPACT_CHANNELS = 3 };

/* Frames, counted from the first that was pushed. */
struct impact {
    int64_t onset, end;
};

struct impact_finder;

/* NULL on failure. */
struct impact_finder *impact_finder_create(struct arena *arena, double rate, double low_hz,
                                           double high_hz);

/* Takes one frame. True if an impact has just ended, which it then writes. */
bool impact_finder_push(struct impact_finder *finder, const float samples[IMPACT_CHANNELS],
                        struct impact *impact);
/* At the end: true if one is still sounding. */
bool impact_finder_finish(struct impact_finder *finder, struct impact *impact);

#endif
