#include "array/image_sources.h"

tyto_point image_place(const double (*wall)[2], struct image image, tyto_point point) {
    double place[] = {point.x, point.y, point.z};
    for (int axis = 0; axis < 3; axis++) {
        if (image.count[axis] % 2 != 0) {
            place[axis] = wall[axis][0] + wall[axis][1] - place[axis];
        }
        place[axis] += image.count[axis] * (wall[axis][1] - wall[axis][0]);
    }
    return (tyto_point){place[0], place[1], place[2]};
}

/* The reflections that are left for an axis after those across the earlier ones. */
static int reach_left(const struct image_walk *walk, int axis) {
    int order = walk->most_order;
    for (int earlier = 0; earlier < axis; earlier++) {
        order -= abs(walk->image.count[earlier]);
    }
    return min_int(order, walk->reach[axis]);
}

/* It counts as an odometer does, with z as the fastest wheel. */
bool next_image(struct image_walk *walk) {
    int *count = walk->image.count, axis = -1;
    if (walk->has_begun) {
        axis = 2;
        while (axis >= 0 && count[axis] == reach_left(walk, axis)) {
            axis--;
        }
        if (axis < 0) {
            return false;
        }
        count[axis]++;
    }
    for (int later = axis + 1; later < 3; later++) {
        count[later] = -reach_left(walk, later);
    }
    walk->has_begun = true;
    return true;
}
