#include "map/coordinates.h"

#define BEYOND "from beyond the sources, looking at the array"

const struct coordinates_row *coordinates_row(enum coordinate_system coordinates) {
    static const struct coordinates_row rows[] = {
        [COORDINATES_PLANE] = {.name = "plane",
                               .data_set = {"x_m", "y_m"},
                               .axis = {"x, m", "y, m"},
                               .far_side = BEYOND},
        [COORDINATES_DISC] = {.name = "half-space",
                              .data_set = {"x_deg", "y_deg"},
                              .axis = {"Degrees off the axis, towards x",
                                       "Degrees off the axis, towards y"},
                              .extent = "in the half space",
                              .far_side = BEYOND,
                              .has_horizon = true},
        [COORDINATES_GLOBE] = {.name = "sphere",
                               .data_set = {"azimuth_deg", "elevation_deg"},
                               .axis = {"Azimuth, degrees", "Elevation, degrees"},
                               .extent = "all round",
                               .far_side = "from outside",
                               .seen_from_within = true},
    };
    return &rows[coordinates];
}
