/* A mapping's pictures. */
#ifndef TYTO_OUTPUT_MAP_PICTURES_H
#define TYTO_OUTPUT_MAP_PICTURES_H

#include "io/photo.h"
#include "result/map_result.h"

struct band_view {
    bool mirror;
    struct photo photo; /* no pixels if there is none */
    double field_of_view_deg, range_db;
};

void draw_spectra(const tyto_map_result *result, bool differences, struct text *png);
void draw_band(const struct case_record *parent, const struct band_record *record,
               const struct band_view *view, struct text *png);
/* The A-weighted sum of its bands, with its ranking. It must have maps. */
void draw_overall(const struct case_record *parent, const struct band_view *view, struct text *png);

#endif
