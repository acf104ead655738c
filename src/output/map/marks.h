/* What pictures and pages draw over a case's maps. Places are in the grid's coordinate system. */
#ifndef TYTO_OUTPUT_MAP_MARKS_H
#define TYTO_OUTPUT_MAP_MARKS_H

#include "output/plot/map_picture.h"
#include "result/map_result.h"

/* Writes the strongest points of the band's extended sources other than lines, or of all on a grid,
 * and counts them.
 */
int list_patches(const struct case_record *record, const struct band_record *band, int most,
                 struct patch *patches);

tyto_point echo_place(const struct case_record *record, const tyto_echo *echo);

/* The sum of the bands' maps, weighted as the sources are ranked. NULL if there are none, or the
 * arena fails. */
float *weighted_map(struct arena *arena, const struct case_record *record);

/* Whether a camera in the array that looks at the plane has x to its left. */
bool camera_has_x_left(const struct case_record *record);

#endif
