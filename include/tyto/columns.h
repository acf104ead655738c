/* The columns of the results' tables. Their CSV, their JSON and Python's rows follow from these. */
#ifndef TYTO_COLUMNS_H
#define TYTO_COLUMNS_H

#include "tyto/map.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tyto_column_type {
    TYTO_COLUMN_INTEGER,
    TYTO_COLUMN_NUMBER,
    TYTO_COLUMN_FLAG, /* CSV has it as 0 or 1. */
    TYTO_COLUMN_TEXT,
    TYTO_COLUMN_LIST /* It holds numbers or lists of them, and is not in CSV. */
} tyto_column_type;

typedef struct tyto_column {
    const char *name, *help;
    tyto_column_type type;
    bool may_be_empty; /* Its cell is then empty in CSV, and null in JSON. */
    bool in_csv;
} tyto_column;

/* Gives a table's columns in turn from index 0, those of its CSV first, and then false. A scene has
 * the table "objects", and a mapping "sources", "ranking", "echoes", "tones", "accounts",
 * "spectra" and "orders". */
bool tyto_column_at(const char *table, int index, tyto_column *column);

/* Gives one of a mapping's tables as CSV, or as a JSON array of objects that have all its columns.
 * A number without an end is then the string "inf". Free the text with tyto_text_free. */
tyto_status tyto_map_rows(tyto_context *context, const tyto_map_result *result, const char *table,
                          tyto_format format, char **text);

#ifdef __cplusplus
}
#endif
#endif
