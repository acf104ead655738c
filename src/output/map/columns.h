/* The columns of a mapping's tables. */
#ifndef TYTO_OUTPUT_MAP_COLUMNS_H
#define TYTO_OUTPUT_MAP_COLUMNS_H

#include "output/columns.h"
#include "result/map_sums.h"

/* Each table's rows have the case, and those of the other members that its columns name. */
struct map_row {
    const struct case_record *record;
    const tyto_band *band; /* It is NULL for a sum over all bands. */
    const tyto_source *source;
    const tyto_ranked_source *ranked;
    const tyto_echo *echo;
    const tyto_tone *tone;
    const char *region;
    const struct summed_level *sum;
    const tyto_order_level *order;
};

extern const struct column_table source_table, ranking_table, echo_table, tone_table, account_table,
    spectrum_table, order_table;

#endif
