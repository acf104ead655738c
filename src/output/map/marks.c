#include "output/map/marks.h"

/* A patch's radius is at least this share of the region's longer side. */
#define LEAST_PATCH 0.012
/* A patch's radius is at most this share of the region's longer side. */
#define LARGEST_PATCH 0.07

int list_patches(const struct case_record *record, const struct band_record *band, int most,
                 struct patch *patches) {
    double side = longer_side(&record->grid.region);
    int count = 0;
    for (int row = 0; row < band->band.source_count && count < most; row++) {
        const tyto_source *source = &band->band.sources[row];
        if (source->extended && !is_line(source)) {
            patches[count++] = (struct patch){.place = source_place(&record->grid, source),
                                              .level_db = source->level_db};
        }
    }
    /* Each reaches its nearest neighbour, so that they merge into one shape. */
    for (int i = 0; i < count; i++) {
        double nearest = INFINITY;
        for (int j = 0; j < count; j++) {
            double apart = hypot(patches[i].place.x - patches[j].place.x,
                                 patches[i].place.y - patches[j].place.y);
            if (j != i) {
                nearest = fmin(nearest, apart);
            }
        }
        patches[i].radius = clamp(1.2 * nearest, LEAST_PATCH * side, LARGEST_PATCH * side);
    }
    return count;
}

tyto_point echo_place(const struct case_record *record, const tyto_echo *echo) {
    tyto_point direction = direction_of(echo->azimuth_deg, echo->elevation_deg);
    bool is_behind =
        !is_directions_only(record) && direction.z * (record->grid.z - record->grid.centre.z) <= 0;
    return is_behind ? (tyto_point){NAN, NAN, 0}
                     : grid_place(&record->grid, point_plus(record->grid.centre, direction));
}

struct map_side side_of(const struct case_record *record) {
    return (struct map_side){.coordinates = coordinates_row(record->grid.coordinates),
                             .is_solid = record->grid.surface != NULL,
                             .camera_has_x_left = !record->field.array.seen_from_behind &&
                                                  record->grid.z > record->grid.centre.z};
}
