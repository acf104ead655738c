#include "result/map_arrays.h"

#include "map/distribution.h"

#include <stdlib.h>
#include <string.h>

void copy_method_map(const struct case_record *record, const struct band_record *band, float *map) {
    if (band->map) {
        memcpy(map, band->map, grid_size(&record->grid) * sizeof *map);
    } else {
        deposit_rows(&record->grid, &band->band, map);
    }
}

static int copy_maps(const struct case_record *record, int shape[4], double *values) {
    size_t size = grid_size(&record->grid);
    shape[0] = record->bands;
    int dimensions = 1 + grid_shape(&record->grid, shape + 1);
    for (int band = 0; values && band < record->bands; band++) {
        float *map = calloc(size, sizeof *map);
        if (!map) {
            return 0;
        }
        copy_method_map(record, &record->band[band], map);
        for (size_t i = 0; i < size; i++) {
            values[band * size + i] = map[i];
        }
        free(map);
    }
    return dimensions;
}

static int copy_points(const struct grid *grid, int shape[4], double *values) {
    shape[0] = grid_size(grid);
    shape[1] = 3;
    for (int i = 0; values && i < grid_size(grid); i++) {
        tyto_point point = grid_point(grid, i);
        if (is_beyond_horizon(grid, grid_node(grid, i))) {
            point = (tyto_point){NAN, NAN, NAN};
        } else if (gives_directions(grid->coordinates)) {
            point = point_unit(point_minus(point, grid->centre));
        }
        memcpy(values + 3 * (size_t)i, &point, sizeof point);
    }
    return 2;
}

int copy_case_array(const struct case_record *record, tyto_map_part part, int shape[4],
                    double *values) {
    const struct csm *csm = &record->csm;
    if (part == TYTO_MAP_VALUES) {
        return record->keeps_maps || record->keeps_arrays ? copy_maps(record, shape, values) : 0;
    }
    if (part == TYTO_MAP_POINTS) {
        return copy_points(&record->grid, shape, values);
    }
    if (csm->bins == 0 || (part != TYTO_MAP_CSM && part != TYTO_MAP_FREQUENCIES)) {
        return 0;
    }
    memcpy(shape, (int[4]){csm->bins, csm->channels, csm->channels, 2}, sizeof(int[4]));
    if (values && part == TYTO_MAP_CSM) {
        memcpy(values, csm->matrix,
               sizeof *csm->matrix * csm->bins * csm->channels * csm->channels);
    } else if (values) {
        memcpy(values, csm->frequency, sizeof *csm->frequency * csm->bins);
    }
    return part == TYTO_MAP_CSM ? 4 : 1;
}
