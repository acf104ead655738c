/* A shoebox room round a large array: image sources, then random ones of the same density of
 * energy. */
#ifndef TYTO_MAP_SHOEBOX_H
#define TYTO_MAP_SHOEBOX_H

#include "array/image_sources.h"
#include "map/signals.h"

struct shoebox {
    double wall[3][2]; /* the least and the greatest x, y and z */
    double reverberation_s, speed;
};

bool shoebox_holds(const struct shoebox *room, tyto_point point);

/* Of pressure, by Eyring's formula. */
double image_gain(const struct shoebox *room, struct image image);

/* `least_order` gives, for each source, the reflections that a path needs to be included. Check the
 * arena. */
struct responses room_responses(struct arena *arena, const struct case_space *space,
                                const struct shoebox *room, const tyto_point *sources,
                                const int *least_order, int count, struct random *random);

#endif
