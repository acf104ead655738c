/* A mapping's tones for people: as a table, and for a page. */
#ifndef TYTO_OUTPUT_MAP_TONES_H
#define TYTO_OUTPUT_MAP_TONES_H

#include "result/map_result.h"

/* The loudest tones of a case, up to this many, in rising frequency. */
json_t *tones_json(const struct case_record *record, int most);
void print_tones_table(struct text *text, const struct case_record *record);

#endif
