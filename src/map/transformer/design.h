/* What a mapping model is for, and how it is built. */
#ifndef TYTO_MAP_TRANSFORMER_DESIGN_H
#define TYTO_MAP_TRANSFORMER_DESIGN_H

#include "array/geometry.h"
#include "map/metrics.h"

/* Lengths are in apertures, from the array's centroid, so that frequencies are Helmholtz numbers
 * and one model serves every scale of its array. */
struct model_domain {
    struct geometry array;
    tyto_point centre; /* of the region */
    double width, height;
    double he_low, he_high;
    bool balanced;   /* each octave is drawn equally often, not each hertz */
    bool randomised; /* cases have random flaws */
    bool spiked;     /* training cases are drawn as eigenmodes, without their matrix */
};

struct network_shape {
    bool anchored;        /* a token describes a peak of the map, not an eigenmode */
    bool frequency_input; /* tokens state the Helmholtz number */
    int width, layers, heads, head_width, hidden;
    int head_hidden; /* of the paper's head, which sees all tokens; 0 for a head per token */
    double dropout;
    /* Learned filters, whose power for each unit eigenvector enters its token. Learned queries then
     * give the estimates. 0 for the paper's tokens, or for peaks. */
    int filters;
};

/* How many of its microphones a model can do without. Peaks are found with any array, and a
 * network with filters has met a few that are dead. */
static inline int spare_microphones(const struct network_shape *shape, int microphones) {
    if (shape->anchored) {
        return microphones / 4;
    }
    return shape->filters > 0 ? microphones / 16 : 0;
}

/* The network's positions count in this length, from the centre of the region. */
static inline double domain_unit(const struct model_domain *domain) {
    return fmax(domain->width, domain->height);
}

/* About the width of the main lobe. */
static inline double domain_beam(const struct model_domain *domain, double he) {
    return hypot(domain->centre.z, 0.5) / he;
}

#endif
