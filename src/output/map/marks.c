#include "output/map/marks.h"

/* Of the region's longer side. */
#define LEAST_PATCH 0.012
#define LARGEST_PATCH 0.07

int list_patches(const struct case_record *record, const struct band_record *band, int most,
                 struct patch *patches) {
    const tyto_region *region = &record->grid.region;
    double side = fmax(region->x_max - region->x_min, region->y_max - region->y_min);
    bool on_grid = case_method(record)->rows == ROWS_POINTS;
    int count = 0;
    for (int row = 0; row < band->band.source_count && count < most; row++) {
        const tyto_source *source = &band->band.sources[row];
        if ((source->extended && !is_line(source)) || on_grid) {
            patches[count++] = (struct patch){.place = source_place(&record->grid, source),
                                              .level_db = source->level_db};
        }
    }
    /* Each reaches its nearest neighbour, so that they merge into one shape. */
    for (int i = 0; i < count; i++) {
        double nearest = on_grid ? 0 : INFINITY;
        for (int j = 0; j < count; j++) {
            double apart = hypot(patches[i].place.x - patches[j].place.x,
                                 patches[i].place.y - patches[j].place.y);
            nearest = j == i ? nearest : fmin(nearest, apart);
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

float *weighted_map(struct arena *arena, const struct case_record *record) {
    float *sum = NULL;
    for (const struct band_record *band = record->band; band < record->band + record->bands;
         band++) {
        sum = band->das && !sum ? NEW(arena, float, grid_size(&record->grid)) : sum;
        float weight = (float)pow(10, as_ranked(record, 0, band->a_weighting_db) / 10);
        for (int i = 0; sum && band->das && i < grid_size(&record->grid); i++) {
            sum[i] += weight * fmaxf(band->das[i], 0);
        }
    }
    return sum;
}

bool camera_has_x_left(const struct case_record *record) {
    return !record->field.array.seen_from_behind &&
           record->grid.z > geometry_centroid(&record->field.array).z;
}
