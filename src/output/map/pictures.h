/* A mapping's pictures. */
#ifndef TYTO_OUTPUT_MAP_PICTURES_H
#define TYTO_OUTPUT_MAP_PICTURES_H

#include "io/photo.h"
#include "result/map_result.h"

struct band_view {
    bool mirror;
    struct photo photo; /* no pixels if there is none */
    double field_of_view_deg, range_db;
    double top_power; /* The colour scale ends here, or with 0 at each map's peak. */
};

/* Reads any photo into the arena. */
tyto_status open_band_view(tyto_context *context, struct arena *arena,
                           const tyto_save_options *options, struct band_view *view);
/* Gives the power at the peak of what draw_overall shows, or NAN if the case has no maps. */
double overall_peak(const struct case_record *record);

void draw_spectra(const tyto_map_result *result, bool differences, struct text *png);
void draw_band(const struct case_record *parent, const struct band_record *record,
               const struct band_view *view, struct text *png);
/* The A-weighted sum of its bands, with its ranking. It must have maps. */
void draw_overall(const struct case_record *parent, const struct band_view *view, struct text *png);

#endif
