/* A case's maps as they are drawn. */
#ifndef TYTO_OUTPUT_MAP_LAYERS_H
#define TYTO_OUTPUT_MAP_LAYERS_H

#include "result/map_result.h"

enum layer {
    LAYER_DAS,
    LAYER_BEAMS, /* This is the map of a method whose rows are its peaks. */
    LAYER_SHARP  /* These are the rows themselves, blurred just enough to be seen. */
};

/* The one that the pictures show. */
enum layer main_layer(const struct case_record *record);
/* The one that the report can switch to. It is the same if there is none. */
enum layer second_layer(const struct case_record *record);
const char *layer_title(const struct case_record *record, enum layer layer);

/* A rectangle over the case's region that suits the layer, with at most about so many points. */
struct grid layer_raster(const struct case_record *record, enum layer layer, int points);

/* Gives a band's map[raster points] or, for NULL, the sum of all, weighted as the sources are
 * ranked. NULL if the arena fails. */
float *draw_layer(struct arena *arena, const struct case_record *record,
                  const struct band_record *band, enum layer layer, const struct grid *raster);

#endif
