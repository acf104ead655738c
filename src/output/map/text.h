/* A mapping as a table and as JSON. */
#ifndef TYTO_OUTPUT_MAP_TEXT_H
#define TYTO_OUTPUT_MAP_TEXT_H

#include "output/map/phrases.h"
#include "result/map_sums.h"

void print_map_table(struct text *text, const tyto_map_result *result);
json_t *case_json(const tyto_map_result *result, const struct case_record *record);
/* Prints the result's JSON, with each of the paths cut down to its file's name. */
void print_bare_map_json(struct text *text, const tyto_map_result *result, const char *const *paths,
                         int count);
void print_map_json(struct text *text, const tyto_map_result *result);

void print_spectra_table(struct text *text, const tyto_map_result *result,
                         const struct case_record *record);
json_t *spectra_json(const tyto_map_result *result, const struct case_record *record);

#endif
