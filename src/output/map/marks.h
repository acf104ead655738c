/* What pictures and pages draw over a case's maps. Places are in the grid's coordinate system. */
#ifndef TYTO_OUTPUT_MAP_MARKS_H
#define TYTO_OUTPUT_MAP_MARKS_H

#include "output/plot/map_picture.h"
#include "result/map_result.h"

/* Writes the strongest points of the band's extended sources other than lines, and counts them. */
int list_patches(const struct case_record *record, const struct band_record *band, int most,
                 struct patch *patches);

tyto_point echo_place(const struct case_record *record, const tyto_echo *echo);

struct map_side side_of(const struct case_record *record);

#endif
