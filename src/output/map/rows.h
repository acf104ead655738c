/* The rows of a mapping's tables, as CSV and as JSON. */
#ifndef TYTO_OUTPUT_MAP_ROWS_H
#define TYTO_OUTPUT_MAP_ROWS_H

#include "output/map/columns.h"

/* Gives NULL if a mapping has no table of that name. */
const struct column_table *find_map_table(const char *name);

void print_rows_csv(struct text *text, const tyto_map_result *result,
                    const struct column_table *table);
/* Gives all rows with all their columns. */
json_t *whole_rows_json(const tyto_map_result *result, const struct column_table *table);
/* Gives one case's rows as the result's JSON has them. */
json_t *case_rows_json(const tyto_map_result *result, const struct case_record *record,
                       const struct column_table *table);

#endif
