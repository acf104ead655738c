/* The mirror images of a point in the walls of a shoebox room, after Allen and Berkley (1979). */
#ifndef TYTO_ARRAY_IMAGE_SOURCES_H
#define TYTO_ARRAY_IMAGE_SOURCES_H

#include "array/geometry.h"

#include <stdlib.h>

/* The reflections across each axis, signed by the side on which the image lies. */
struct image {
    int count[3];
};

static inline int image_order(struct image image) {
    return abs(image.count[0]) + abs(image.count[1]) + abs(image.count[2]);
}

/* wall[axis] has the least and the greatest coordinate of the room. */
tyto_point image_place(const double (*wall)[2], struct image image, tyto_point point);

/* Set the first two members, and call next_image until it gives false. */
struct image_walk {
    int reach[3];   /* the most reflections across each axis */
    int most_order; /* the most reflections in all */
    struct image image;
    bool has_begun;
};

/* Moves `image` on to the next one, of which the point itself is one. */
bool next_image(struct image_walk *walk);

static inline struct image_walk images_up_to(int order) {
    return (struct image_walk){.reach = {order, order, order}, .most_order = order};
}

#endif
