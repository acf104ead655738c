/* A beamforming map with its sources marked. */
#ifndef TYTO_OUTPUT_PLOT_MAP_PICTURE_H
#define TYTO_OUTPUT_PLOT_MAP_PICTURE_H

#include "base/text.h"
#include "io/photo.h"
#include "map/grid.h"
#include "output/plot/map_style.h"

/* A point of an extended source, which is drawn in a colour of its own. */
struct patch {
    tyto_point place;
    double radius, level_db;
};

struct map_picture {
    const char *title, *subtitle;
    const char *scale, *unit; /* These say what the colours are levels of, and in what. */
    const struct grid *grid;
    const struct surface *surface; /* The grid lies over the images of this, unless it is NULL. */
    const float *power;            /* [grid points] */
    double unit_power;             /* at 0 dB */
    const tyto_source *sources;
    int source_count;
    const struct patch *patches;
    const tyto_point *echoes; /* their places */
    int patch_count, echo_count;
    double range_db;
    double top_power; /* The colour scale ends here, or with 0 at the map's peak. */
    const char *legend;
    bool mirror;
    tyto_point centre;         /* of the array, from where sources off the plane are seen */
    const struct photo *photo; /* taken from there, or NULL */
    double field_of_view_deg;
    struct map_side side;
};

void draw_map_picture(const struct map_picture *picture, struct text *png);

#endif
