#include "scene/causal/association.h"

#include "scene/causal/tuning.h"
#include "scene/objects/tuning.h"

static struct profile profile_of_frame(int frame, tyto_point direction) {
    return (struct profile){.first_frame = frame,
                            .last_frame = frame,
                            .frames = 1,
                            .direction_sum = direction,
                            .first_direction = direction,
                            .last_direction = direction};
}

struct match {
    struct known_sound *sound;
    double log_odds; /* above what a link needs */
};

static struct match best_match(struct association *a, int slot, const struct profile *heard,
                               bool only_real) {
    double needed = SAME_PLACE_LOG_ODDS * (a->priors->receiver.dimensions == 1 ? 1 : 2);
    struct match best = {.log_odds = -INFINITY};
    for (struct known_sound *k = a->known; k < a->known + MAX_KNOWN_SOUNDS; k++) {
        if (k->profile.frames > 0 && (k->is_real || !only_real)) {
            double log_odds = place_log_odds(a->priors, &k->profile, heard) - needed;
            log_odds += k == a->slot[slot].sound                         ? SAME_TRACK_LOG_ODDS
                        : k->profile.last_frame >= heard->last_frame - 1 ? -OTHER_TRACK_COST
                                                                         : 0;
            best =
                log_odds > best.log_odds ? (struct match){.sound = k, .log_odds = log_odds} : best;
        }
    }
    return best;
}

static void replace_sound(struct association *a, struct known_sound *gone,
                          struct known_sound *heir) {
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        a->slot[slot].sound = a->slot[slot].sound == gone ? heir : a->slot[slot].sound;
    }
    *gone = (struct known_sound){0};
}

static struct known_sound *free_entry(struct association *a) {
    for (struct known_sound *k = a->known; k < a->known + MAX_KNOWN_SOUNDS; k++) {
        if (k->profile.frames == 0) {
            return k;
        }
    }
    return NULL;
}

/* Counted from 1; 0 if there is none near, or it has its object. */
static int vacant_anchor(const struct association *a, tyto_point direction) {
    const struct priors *priors = a->priors;
    for (int anchor = 1; anchor <= priors->anchors; anchor++) {
        bool vacant = angle_deg(direction, fold_direction(&priors->receiver,
                                                          priors->anchor[anchor - 1])) < ANCHOR_DEG;
        for (const struct known_sound *k = a->known; k < a->known + MAX_KNOWN_SOUNDS; k++) {
            vacant &= k->profile.anchor != anchor;
        }
        if (vacant) {
            return anchor;
        }
    }
    return 0;
}

/* A place is kept for each anchor. */
static bool has_room(const struct association *a) {
    int taken = a->priors->anchors;
    for (const struct known_sound *k = a->known; k < a->known + MAX_KNOWN_SOUNDS; k++) {
        taken += k->is_real && k->profile.anchor == 0;
    }
    return a->priors->most_objects == 0 || taken < a->priors->most_objects;
}

/* Sources tend to begin early or together, while false alarms come at any time. */
static double admission_log_odds(const struct association *a, int frame) {
    double quiet_s = fmin((double)(frame - a->admitted_frame) / FRAME_RATE, LONGEST_QUIET_S);
    return ADMISSION_LOG_ODDS + QUIET_ADMISSION_LOG_ODDS * log1p(quiet_s);
}

/* More frames give a better direction, which may turn out to be a known one. */
static void judge_candidate(struct association *a, int slot, int frame) {
    struct known_sound *own = a->slot[slot].sound;
    struct match known = best_match(a, slot, &own->profile, true);
    int anchor = vacant_anchor(a, point_unit(own->profile.direction_sum));
    if (anchor == 0 && known.log_odds > (has_room(a) ? 0 : FORCED_LINK)) {
        join_profiles(a->priors->classes, &own->profile, &known.sound->profile);
        replace_sound(a, own, known.sound);
    } else if (anchor > 0 ||
               (has_room(a) && own->profile.presence > admission_log_odds(a, frame))) {
        own->is_real = true;
        own->profile.anchor = anchor;
        a->admitted_frame = frame;
    }
}

static struct known_sound *choose_sound(struct association *a, int slot, int frame,
                                        struct observation *seen) {
    const struct slot_link *link = &a->slot[slot];
    struct profile heard = profile_of_frame(frame, seen->direction);
    if (is_active(seen->mirrored)) {
        struct profile other = profile_of_frame(frame, seen->mirrored);
        struct match direct = best_match(a, slot, &heard, true),
                     mirrored = best_match(a, slot, &other, true);
        seen->direction = mirrored.log_odds > direct.log_odds ? seen->mirrored : seen->direction;
        struct match best = mirrored.log_odds > direct.log_odds ? mirrored : direct;
        return best.log_odds > 0 ? best.sound : NULL;
    }
    if (link->sound && frame - link->sounded_until <= SHORT_PAUSE) {
        return link->sound;
    }
    struct match best = best_match(a, slot, &heard, false);
    bool belongs =
        best.log_odds > 0 && (!best.sound->is_real || vacant_anchor(a, seen->direction) == 0);
    return belongs ? best.sound : free_entry(a);
}

bool associate(struct association *a, int slot, int frame, struct observation *seen) {
    struct slot_link *link = &a->slot[slot];
    bool continues = link->sound && link->sounded_until == frame;
    if (!(seen->activity > (continues ? CONTINUING_LOG_ODDS : SOUNDING_LOG_ODDS))) {
        return false;
    }
    struct known_sound *sound = choose_sound(a, slot, frame, seen);
    if (!sound) {
        return false;
    }
    *link = (struct slot_link){.sound = sound, .sounded_until = frame + 1};
    struct profile heard = profile_of_frame(frame, seen->direction);
    if (sound->profile.frames == 0) {
        sound->profile = heard;
    } else {
        join_profiles(0, &heard, &sound->profile);
    }
    sound->unnamed_frames++;
    if (!sound->is_real) {
        double evidence =
            fmin(fmin(seen->presence, seen->activity + SUREST_FRAME / 2), SUREST_FRAME) -
            FRAME_COST;
        sound->profile.presence = fmax(sound->profile.presence + evidence, 0);
        judge_candidate(a, slot, frame);
    }
    return true;
}

static bool outlasts_pauses(const struct priors *priors, const struct known_sound *k) {
    return k->is_real && (priors->most_objects > 0 || k->profile.anchor > 0 ||
                          (k->profile.weight > 0 &&
                           priors->speech[name_profile(priors, &k->profile).class_index]));
}

/* It rises with the pause, and passes 1 when the sound is to be forgotten. */
static double staleness(const struct priors *priors, const struct known_sound *k, int frame) {
    double pause =
        ((double)frame - k->profile.last_frame) / (k->is_real ? OBJECT_FRAMES : CANDIDATE_FRAMES);
    return pause > 1 && outlasts_pauses(priors, k) ? 1 - 0.5 / pause : pause;
}

int forget_sound(struct association *a, int frame) {
    struct known_sound *oldest = NULL;
    double longest = -INFINITY;
    int count = 0;
    for (struct known_sound *k = a->known; k < a->known + MAX_KNOWN_SOUNDS; k++) {
        if (k->profile.frames > 0) {
            double own = staleness(a->priors, k, frame);
            oldest = own > longest ? k : oldest;
            longest = fmax(own, longest);
            count++;
        }
    }
    if (!oldest || (longest <= 1 && count <= MAX_KNOWN_SOUNDS - MAX_SLOTS)) {
        return -1;
    }
    int number = oldest->number;
    replace_sound(a, oldest, NULL);
    return number;
}
