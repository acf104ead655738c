/* A beamforming map with its sources marked. */
#ifndef TYTO_REPORT_MAP_PICTURE_H
#define TYTO_REPORT_MAP_PICTURE_H

#include "base/text.h"
#include "map/grid.h"

struct map_picture {
    const char *title, *subtitle, *unit;
    const struct grid *grid;
    const float *power; /* [grid points] */
    double unit_power;  /* at 0 dB */
    const tyto_source *sources;
    int source_count;
    bool as_cloud; /* the sources are many grid points: dots, without labels */
    const char *legend;
    bool mirror;
};

void draw_map_picture(const struct map_picture *picture, struct text *png);

#endif
