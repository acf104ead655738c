/* What is known of a recording before it is heard. */
#ifndef TYTO_SCENE_OBJECTS_PRIORS_H
#define TYTO_SCENE_OBJECTS_PRIORS_H

#include "array/turning.h"
#include "scene/scene.h"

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
