/* The page that shows a mapping. */
#ifndef TYTO_OUTPUT_MAP_REPORT_H
#define TYTO_OUTPUT_MAP_REPORT_H

#include "output/map/pictures.h"

struct map_report {
    const tyto_map_result *result;
    const tyto_save_options *options;
    const struct band_view *view;
    const struct text *overall; /* the first case's picture, for readers without scripts */
    const struct text *figures; /* further ones, as elements */
    json_t *sounds;             /* which it takes over */
};

void print_map_report(struct text *page, const struct map_report *report);

#endif
