/* The directions that the locator tells apart: a Fibonacci lattice, about 10 degrees apart. */
#ifndef TYTO_SCENE_LOCATE_SPHERE_H
#define TYTO_SCENE_LOCATE_SPHERE_H

#include "scene/scene.h"

enum {
    DIRECTIONS = 400,
    /* A direction and those round it are this many. */
    RING = 7,
    /* This many directions lie within about 25 degrees of one. */
    NEIGHBOURS = 19,
    /* The azimuths are divided into this many sectors. */
    SECTORS = 24
};

struct sphere {
    tyto_point direction[DIRECTIONS];
    int neighbour[DIRECTIONS][NEIGHBOURS]; /* nearest first */
    float degrees[DIRECTIONS][NEIGHBOURS];
    int sector[DIRECTIONS];
};

/* One of `count` directions that are spread evenly. */
tyto_point lattice_direction(int index, int count);

void sphere_init(struct sphere *sphere);
int nearest_direction(const struct sphere *sphere, tyto_point direction);

#endif
