#include "scene/objects/fragments.h"

#include "scene/objects/tuning.h"

/* The turn of the earlier fragment that sounds much like this one, if neither has a better match.
 */
static int continued_turn(const struct likeness *likeness, int fragments, int own,
                          const struct chunk_turns *earlier) {
    for (int j = 0; j < earlier->count; j++) {
        double value = likeness->value[own][j];
        bool is_best = value > SURE_LIKENESS;
        for (int other = 0; other < earlier->count; other++) {
            is_best &= !(likeness->value[own][other] > value);
        }
        for (int other = 0; other < fragments; other++) {
            is_best &= !(likeness->value[other][j] > value);
        }
        if (is_best) {
            return earlier->turn[j];
        }
    }
    return NO_TURN;
}

/* A fragment that has only the turn's last moment may go on with the next talker. */
static bool sounds_with(const struct turn *turn, const struct inferred_object *object,
                        struct chunk_span span) {
    int together = 0;
    for (int frame = 0; turn && frame < span.frames; frame++) {
        together += object->active[frame] && span.first + frame <= turn->profile.last_frame;
    }
    return together >= LEAST_PART;
}

static struct bond bond_within(const struct inference *inference, int first, int second) {
    const struct inferred_object *a = &inference->object[first], *b = &inference->object[second];
    struct bond bond = {.shares_track = a->track == b->track};
    for (int frame = 0; frame < inference->frames; frame++) {
        bond.together += a->active[frame] && b->active[frame];
    }
    return bond;
}

void add_fragments(struct clusters *clusters, const struct inference *inference,
                   struct chunk_span span, const struct likeness *likeness,
                   struct chunk_turns *turns) {
    struct chunk_turns earlier = *turns;
    turns->count = inference->objects;
    for (int i = 0; i < inference->objects; i++) {
        struct profile part = profile_of_fragment(clusters->priors, &inference->object[i], span);
        int turn = continued_turn(likeness, inference->objects, i, &earlier);
        if (!sounds_with(find_turn(clusters, turn), &inference->object[i], span)) {
            turn = NO_TURN;
        }
        turns->turn[i] = add_to_turn(clusters, turn, &part);
        for (int j = 0; j < i; j++) {
            bind_turns(clusters, turns->turn[i], turns->turn[j], bond_within(inference, i, j));
        }
        for (int j = 0; j < earlier.count; j++) {
            if (!isnan(likeness->value[i][j])) {
                bind_turns(clusters, turns->turn[i], earlier.turn[j],
                           (struct bond){.has_likeness = true, .likeness = likeness->value[i][j]});
            }
        }
    }
}

void unfold_fragments(const struct clusters *clusters, const struct receiver *flat,
                      struct inference *inference) {
    int kept = 0;
    for (int i = 0; i < inference->objects; i++) {
        struct inferred_object object = inference->object[i];
        tyto_point heard = {0};
        for (int frame = 0; frame < inference->frames; frame++) {
            heard = point_plus(heard, point_scaled(object.direction[frame], object.active[frame]));
        }
        int side = known_side(clusters, point_unit(heard), mirror_image(flat, point_unit(heard)));
        for (int frame = 0; frame < inference->frames && side < 0; frame++) {
            object.direction[frame] = mirror_image(flat, object.direction[frame]);
        }
        inference->object[kept] = object;
        kept += side != 0;
    }
    inference->objects = kept;
}
