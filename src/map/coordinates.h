/* The coordinate systems in which a region is given and a map is drawn. */
#ifndef TYTO_MAP_COORDINATES_H
#define TYTO_MAP_COORDINATES_H

#include <stdbool.h>

/* What a region's x and y are. */
enum coordinate_system {
    COORDINATES_PLANE, /* metres */
    COORDINATES_DISC,  /* degrees off the z axis, towards x and y: the half space */
    COORDINATES_GLOBE  /* azimuth and elevation */
};

/* All that the outputs know of one. */
struct coordinates_row {
    const char *name;        /* This is its word in JSON. */
    const char *data_set[2]; /* These name x and y in maps.h5. */
    const char *axis[2];     /* These name them in a picture. */
    const char *extent;      /* This follows the word "directions". It is NULL for a plane. */
    const char *far_side;    /* This is the viewpoint opposite to the array's. */
    bool seen_from_within;   /* Its x runs to the left by default, as the array sees it. */
    bool has_horizon;        /* Nothing lies more than 90 degrees from its origin. */
};

const struct coordinates_row *coordinates_row(enum coordinate_system coordinates);

static inline bool gives_directions(enum coordinate_system coordinates) {
    return coordinates != COORDINATES_PLANE;
}

#endif
