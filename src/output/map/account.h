/* A case's account, for people and for programs. */
#ifndef TYTO_OUTPUT_MAP_ACCOUNT_H
#define TYTO_OUTPUT_MAP_ACCOUNT_H

#include "result/map_result.h"

/* For a page: the level, the floor and each known part's name, words and share. */
json_t *account_view_json(const struct case_record *record);
/* The mean of the cases from `first` to `last`, each by its duration. */
void print_account_table(struct text *text, const struct case_record *first,
                         const struct case_record *last);

#endif
