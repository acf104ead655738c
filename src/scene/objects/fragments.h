/* Brings each chunk's fragments into the table of turns. */
#ifndef TYTO_SCENE_OBJECTS_FRAGMENTS_H
#define TYTO_SCENE_OBJECTS_FRAGMENTS_H

#include "scene/objects/clusters.h"

/* How alike each fragment and each of the last chunk's sound where the chunks overlap: from -1 to
 * 1, or NAN if that does not tell. */
struct likeness {
    double value[MAX_SLOTS][MAX_SLOTS];
};

/* The turn of each of a chunk's fragments. */
struct chunk_turns {
    int count, turn[MAX_SLOTS];
};

/* `turns` has the last chunk's, and gets this one's. */
void add_fragments(struct clusters *clusters, const struct inference *inference,
                   struct chunk_span span, const struct likeness *likeness,
                   struct chunk_turns *turns);

/* For a flat receiver that stands in for a solid one: puts each fragment on the side of the known
 * source that it may be, and drops the others. */
void unfold_fragments(const struct clusters *clusters, const struct receiver *flat,
                      struct inference *inference);

static inline tyto_point mirror_image(const struct receiver *flat, tyto_point direction) {
    return point_minus(direction,
                       point_scaled(flat->normal, 2 * point_dot(direction, flat->normal)));
}

#endif
