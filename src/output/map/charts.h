/* Run-ups and narrow-band spectra: their files, their part of the report and their lines of text.
 */
#ifndef TYTO_OUTPUT_MAP_CHARTS_H
#define TYTO_OUTPUT_MAP_CHARTS_H

#include "output/folder/output.h"
#include "result/map_result.h"

/* Claims the pictures of a case with this number and these bands, before it is mapped. */
tyto_status claim_charts(const struct output *output, const tyto_map_result *result, int index,
                         tyto_band_width width, int bands);
/* Writes the pictures, and appends the report's charts to `figures`. */
tyto_status save_charts(struct output *output, const tyto_map_result *result, struct text *figures);

/* Lists the loudest orders of each source, and where they peak. */
void print_orders_table(struct text *text, const struct case_record *record);

#endif
