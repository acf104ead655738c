/* Which channels the model gets of a chunk, and how. */
#ifndef TYTO_SCENE_OBJECTS_CHANNEL_SELECTION_H
#define TYTO_SCENE_OBJECTS_CHANNEL_SELECTION_H

#include "scene/objects/inference.h"

struct channel_selection {
    struct front_end front_end;
    struct heard_channels heard;
    enum {
        ARRAY_WHOLE,
        ARRAY_FLATTENED, /* a solid array has lost its depth, so only known objects are followed */
        ARRAY_UNUSABLE
    } state;
};

/* samples[channels][stride], of which `count` are filled. */
struct chunk_view {
    const float *samples;
    int stride, count;
    double start_s;
    bool tentative; /* it is only for a hint, before the first chunk */
};

#endif
