/* Whether an array is described as it stands, by the sound of a source at a known place. */
#ifndef TYTO_ARRAY_ORIENTATION_H
#define TYTO_ARRAY_ORIENTATION_H

#include "array/geometry.h"
#include "dsp/csm.h"
#include "tyto/check.h"

/* The array has a microphone for each channel of the CSM. */
struct examination {
    const struct geometry *array;
    const struct csm *csm;
    double speed;
    const tyto_channel_health *health;
};

/* Fits run from 0 to 1. */
struct orientation {
    double fit, mended_fit;
    enum { AS_DESCRIBED, TURNED, REORDERED, UNEXPLAINED } verdict;
    tyto_flip flip; /* if TURNED: what to apply to the array as it is described */
    double yaw_deg;
    bool ambiguous; /* a flip and a plain turn fit alike, and the other would be: */
    tyto_flip other_flip;
    double other_yaw_deg;
    int order[MAX_CHANNELS]; /* if REORDERED: the channel of the CSM that each microphone has */
};

/* Faulty channels are left out. False if memory runs out. */
bool find_orientation(const struct examination *examination, tyto_point source,
                      struct orientation *found);

#endif
