/* Follows the peaks of the locator's map block by block, in a fixed number of slots. */
#ifndef TYTO_SCENE_CAUSAL_ONLINE_TRACKER_H
#define TYTO_SCENE_CAUSAL_ONLINE_TRACKER_H

#include "scene/locate/tracker.h"

/* All zero is an empty slot. A silent track stays until a stronger peak needs its slot. */
struct online_track {
    struct track_point point;
    int age;            /* in blocks, from 1 */
    float before, mean; /* its last confidence, and their recent mean */
    float strength;     /* their falling peak */
    float inertia;      /* the weight of its direction against a new measurement */
};

/* logits[DIRECTIONS] are the block's map. */
void follow_peaks(const struct manifold *manifold, const float *logits, int slots,
                  struct online_track *tracks);

#endif
