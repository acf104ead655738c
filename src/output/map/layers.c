#include "output/map/layers.h"

#include "map/distribution.h"
#include "map/raster.h"

#define BLUR_SHARE 0.015    /* Of the region's longer side. A point then shows round its marker. */
#define BLUR_STEPS 0.6      /* A blur of this many steps merges the neighbours on a grid. */
enum { SHARP_STEPS = 120 }; /* These resolve that blur, and a surface, along the longer side. */

enum layer main_layer(const struct case_record *record) {
    const struct map_method *method = case_method(record);
    if (method->rows == ROWS_POINTS) {
        return LAYER_SHARP;
    }
    return method->rows == ROWS_PEAKS && method->run != das ? LAYER_BEAMS : LAYER_DAS;
}

enum layer second_layer(const struct case_record *record) {
    return works_on_grid(case_method(record)) ? LAYER_DAS : LAYER_SHARP;
}

const char *layer_title(const struct case_record *record, enum layer layer) {
    return layer == LAYER_DAS ? "delay-and-sum" : case_method(record)->title;
}

struct grid layer_raster(const struct case_record *record, enum layer layer, int points) {
    struct grid raster = record->grid;
    if (layer == LAYER_SHARP || raster.surface) {
        raster = raster_over(&raster, longer_side(&raster.region) / SHARP_STEPS);
    }
    double share = fmin(sqrt((double)points / grid_size(&raster)), 1);
    raster.nx = max_int((int)lround(share * raster.nx), 2);
    raster.ny = max_int((int)lround(share * raster.ny), 2);
    return raster;
}

static void draw_one(struct arena *arena, const struct case_record *record,
                     const struct band_record *band, enum layer layer, const struct grid *raster,
                     float *values) {
    const struct grid *grid = &record->grid;
    if (layer != LAYER_SHARP) {
        resample_map(arena, grid, layer == LAYER_DAS ? band->das : band->map, raster, values);
        return;
    }
    double step = fmax(grid_step(raster), works_on_grid(case_method(record)) ? grid_step(grid) : 0);
    blur_rows(raster, &band->band, fmax(BLUR_SHARE * longer_side(&grid->region), BLUR_STEPS * step),
              values);
}

float *draw_layer(struct arena *arena, const struct case_record *record,
                  const struct band_record *band, enum layer layer, const struct grid *raster) {
    int size = grid_size(raster);
    float *sum = NEW(arena, float, size), *one = NEW(arena, float, size);
    for (int b = 0; b < record->bands && !arena->failed; b++) {
        const struct band_record *own = &record->band[b];
        if (!own->das || (band && own != band)) {
            continue;
        }
        draw_one(arena, record, own, layer, raster, one);
        float weight = band ? 1 : (float)pow(10, as_ranked(record, 0, own->a_weighting_db) / 10);
        for (int i = 0; i < size; i++) {
            sum[i] += weight * fmaxf(one[i], 0);
            one[i] = 0;
        }
    }
    return arena->failed ? NULL : sum;
}
