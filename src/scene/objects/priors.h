/* What is known of a recording before it is heard. */
#ifndef TYTO_SCENE_OBJECTS_PRIORS_H
#define TYTO_SCENE_OBJECTS_PRIORS_H

#include "array/turning.h"
#include "scene/recognise/speaker.h"

struct named_voice {
    const char *name;
    float voice[VOICE_SIZE];
};

struct ignored_cone {
    tyto_point axis;
    double width_deg;
    bool turns_with_array; /* Otherwise the axis is the room's. */
};

struct priors {
    int classes;
    bool speech[MAX_CLASSES];
    bool possible[MAX_CLASSES]; /* an object may be given this class; at least one is */
    bool wanted[MAX_CLASSES];   /* an object of it leaves the residual */
    int most_objects;           /* 0 for any number */
    int speakers;               /* the number of talkers; 0 if it is not known */
    int voices;
    const struct named_voice *voice;
    const struct speaker_network *speaker_network;
    int anchors;
    tyto_point anchor[MAX_SLOTS]; /* directions in the room at which there is an object */
    int ignored_cones;
    const struct ignored_cone *ignored;
    struct turning turning;
    struct receiver receiver; /* for the directions that it can tell apart */
};

static inline struct rotation frame_rotation(const struct priors *priors, int frame) {
    return turning_at(&priors->turning, (frame + 0.5) / FRAME_RATE);
}

#endif
