/* A shoebox room round a large array: image sources, then random ones of the same density of
 * energy. */
#ifndef TYTO_MAP_SHOEBOX_H
#define TYTO_MAP_SHOEBOX_H

#include "map/signals.h"

#include <stdlib.h>

struct shoebox {
    double wall[3][2]; /* the least and the greatest x, y and z */
    double reverberation_s, speed;
};

bool shoebox_holds(const struct shoebox *room, tyto_point point);

/* The reflections across each axis, signed by the side on which the image lies. */
struct image {
    int count[3];
};

static inline int image_order(struct image image) {
    return abs(image.count[0]) + abs(image.count[1]) + abs(image.count[2]);
}

/* Counts through the cube of images with up to `reach` reflections across each axis. */
struct image image_in_cube(int reach, int index);
static inline int cube_images(int reach) {
    return (2 * reach + 1) * (2 * reach + 1) * (2 * reach + 1);
}

tyto_point image_place(const struct shoebox *room, struct image image, tyto_point point);
/* Of pressure, by Eyring's formula. */
double image_gain(const struct shoebox *room, struct image image);

/* `least_order` gives, for each source, the reflections that a path needs to be included. Check the
 * arena. */
struct responses room_responses(struct arena *arena, const struct case_space *space,
                                const struct shoebox *room, const tyto_point *sources,
                                const int *least_order, int count, struct random *random);

#endif
