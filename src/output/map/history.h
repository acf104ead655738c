/* The level of each source against time, for a recording whose cases are intervals or impacts. */
#ifndef TYTO_OUTPUT_MAP_HISTORY_H
#define TYTO_OUTPUT_MAP_HISTORY_H

#include "result/map_result.h"

/* Both take the recording's first case. */

/* A row for each case, and two columns for each of the loudest sources. */
void print_history_csv(struct text *text, const struct case_record *first);
void draw_history(const struct case_record *first, struct text *png);

#endif
