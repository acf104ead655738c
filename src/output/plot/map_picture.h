/* A beamforming map with its sources marked. */
#ifndef TYTO_OUTPUT_PLOT_MAP_PICTURE_H
#define TYTO_OUTPUT_PLOT_MAP_PICTURE_H

#include "base/text.h"
#include "io/photo.h"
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
    tyto_point centre;         /* of the array, from where sources off the plane are seen */
    const struct photo *photo; /* taken from there, or NULL */
    double field_of_view_deg;
    bool camera_has_x_left; /* for one in the array that looks at the plane */
};

void draw_map_picture(const struct map_picture *picture, struct text *png);

#endif
