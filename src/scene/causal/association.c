#include "scene/causal/association.h"

#include "scene/causal/tuning.h"
#include "scene/objects/anchors.h"
#include "scene/objects/tuning.h"

bool associate(struct clusters *clusters, struct slot_turn *slots, int slot, int frame,
               struct observation *seen) {
    struct slot_turn *own = &slots[slot];
    int last = own->turn, pause = frame - own->sounded_until;
    if (!(seen->activity > SOUNDING_LOG_ODDS)) {
        return false;
    }
    int side =
        is_active(seen->mirrored) ? known_side(clusters, seen->direction, seen->mirrored) : 1;
    if (side == 0) {
        return false;
    }
    if (side < 0) {
        seen->direction = seen->mirrored;
    }
    struct profile heard = profile_of_frame(frame, seen->direction, seen->presence,
                                            anchor_near(clusters->priors, frame, seen->direction));
    own->turn = add_to_turn(clusters, pause <= SPLIT_PAUSE ? last : NO_TURN, &heard);
    own->sounded_until = frame + 1;
    own->undescribed_frames = own->turn == last ? own->undescribed_frames + 1 : 1;
    bind_turns(clusters, last, own->turn, (struct bond){.shares_track = true});
    for (int other = 0; other < MAX_SLOTS; other++) {
        if (slots[other].sounded_until > frame) {
            bind_turns(clusters, slots[other].turn, own->turn, (struct bond){.together = 1});
        }
    }
    return true;
}
