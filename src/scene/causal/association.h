/* Makes turns of the frames in which a causal model's tracks sound. */
#ifndef TYTO_SCENE_CAUSAL_ASSOCIATION_H
#define TYTO_SCENE_CAUSAL_ASSOCIATION_H

#include "scene/objects/clusters.h"

struct slot_turn {
    int turn;               /* the last of the slot's track; or NO_TURN */
    int sounded_until;      /* the frame after that turn's last */
    int undescribed_frames; /* since the recogniser last heard it */
};

struct observation {
    double activity, presence; /* log-odds */
    tyto_point direction;      /* in the room */
    /* For an array that has lost its depth: the other direction that it may be. Or zero. */
    tyto_point mirrored;
};

/* Whether the track of slots[slot] sounds in this frame. If so, its turn has the frame, and the
 * observation has the side of the source that it may be. `slots` is [MAX_SLOTS]. */
bool associate(struct clusters *clusters, struct slot_turn *slots, int slot, int frame,
               struct observation *seen);

#endif
