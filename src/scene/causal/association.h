/* Gives each sounding track an object at once: a known one by its place, or a new one when there is
 * enough evidence. */
#ifndef TYTO_SCENE_CAUSAL_ASSOCIATION_H
#define TYTO_SCENE_CAUSAL_ASSOCIATION_H

#include "scene/objects/profile.h"

enum { MAX_KNOWN_SOUNDS = 40 };

struct known_sound {
    struct profile profile; /* has no frames if the entry is free */
    bool is_real;           /* it is an object if its class is wanted */
    int number;             /* of its object, once it is one */
    int unnamed_frames;     /* since the recogniser last heard it */
};

/* Set `priors`. */
struct association {
    const struct priors *priors;
    int admitted_frame; /* when an object last began */
    struct known_sound known[MAX_KNOWN_SOUNDS];
    struct slot_link {
        struct known_sound *sound; /* or NULL */
        int sounded_until;         /* the frame after its track's last */
    } slot[MAX_SLOTS];
};

struct observation {
    double activity, presence; /* log-odds */
    tyto_point direction;      /* in the room */
    /* For an array that has lost its depth: the other direction that it may be. Or zero. */
    tyto_point mirrored;
};

/* Whether the slot's track sounds in this frame. If so, it has a sound, and the observation has
 * that sound's side. */
bool associate(struct association *association, int slot, int frame, struct observation *seen);

/* Frees an entry that has been silent for long or that has to make room, and gives its number,
 * which may be 0. Gives -1 if there is none. */
int forget_sound(struct association *association, int frame);

#endif
