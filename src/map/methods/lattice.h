/* A search for the peaks of a band's maps that scans some of the grid's points, and climbs from the
 * highest of those. Low bands need far fewer points than the grid has for the highest one. */
#ifndef TYTO_MAP_METHODS_LATTICE_H
#define TYTO_MAP_METHODS_LATTICE_H

#include "map/methods/bins.h"

struct lattice {
    struct focus focus;
    int *index;    /* This is each point's on the grid, or NULL if the lattice is the whole grid. */
    double stride; /* The points lie this many of the grid's steps apart. */
};

/* False if memory runs out. */
bool lattice_create(struct arena *arena, const struct method_input *input, struct lattice *lattice);

/* One bin's memory for climbing. */
struct climber {
    const struct bin_work *bin;
    struct focus neighbours;
    float *vectors, *packed;
};

/* Marks the bin's arena if memory runs out. */
struct climber climber_create(const struct bin_work *bin);

struct summit {
    int index;    /* This counts the grid's points. */
    double value; /* This is w^H C w. */
};

/* Climbs the map of the bin's matrix from a point of a lattice that is not the whole grid, and
 * writes the summit's steering vector. */
struct summit climb(const struct climber *climber, const struct lattice *lattice, int start,
                    double complex *vector);

#endif
