/* A mapping's pictures, and the page that shows them. */
#ifndef TYTO_OUTPUT_MAP_REPORT_H
#define TYTO_OUTPUT_MAP_REPORT_H

#include "io/photo.h"
#include "result/map_result.h"

struct band_view {
    bool mirror;
    struct photo photo; /* no pixels if there is none */
    double field_of_view_deg;
};

void draw_spectra(const tyto_map_result *result, bool differences, struct text *png);
void draw_band(const struct case_record *parent, const struct band_record *record,
               const struct band_view *view, struct text *png);

void report_begin(struct text *page, const tyto_map_result *result);
/* The set-up and an overview of the bands. */
void report_case(struct text *page, const tyto_map_result *result,
                 const struct case_record *record);
void report_band(struct text *page, const struct case_record *parent, int band,
                 const struct text *png);

#endif
