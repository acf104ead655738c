/* Tables whose CSV and JSON follow from one list of columns. */
#ifndef TYTO_OUTPUT_COLUMNS_H
#define TYTO_OUTPUT_COLUMNS_H

#include "io/json.h"
#include "tyto/columns.h"

/* A row is a structure of pointers to what its cells come from. */
struct column {
    const char *name, *help;
    tyto_column_type type;
    size_t part, offset;                /* The cell is at `offset` behind the pointer at `part`, */
    json_t *(*derive)(const void *row); /* unless this gives it. */
    const char *format;                 /* CSV has a number so; default: "%.6g". */
    bool may_be_empty;   /* A number that is not finite is then, and an integer that is 0. */
    bool csv_only;       /* A result's JSON has it above the row, or in another form. */
    bool json_only;      /* CSV has it in another form, or not at all. */
    const char *only_in; /* Of the tables that share the list, this one alone has it. */
};

/* These name a column's member, or its function. ROW must be the type of the rows. */
#define CELL(owner, member)                                                                        \
    .type = _Generic(((ROW *)0)->owner->member, int: TYTO_COLUMN_INTEGER,                          \
                     double: TYTO_COLUMN_NUMBER, bool: TYTO_COLUMN_FLAG,                           \
                     const char *: TYTO_COLUMN_TEXT),                                              \
    .part = offsetof(ROW, owner), .offset = offsetof(__typeof__(*((ROW *)0)->owner), member)
#define DERIVED(kind, function) .type = TYTO_COLUMN_##kind, .derive = (function)
#define OR_EMPTY .may_be_empty = true

struct column_table {
    const char *name;
    const struct column *columns; /* They are in the order of the JSON, and end without a name. */
    /* A CSV that was released in another order begins with these names, between commas. All other
     * columns follow them, so this never grows. */
    const char *released;
};

enum { MOST_TABLE_COLUMNS = 96 };

/* A table's columns in the order of its CSV, and then the others. */
struct column_order {
    int count, in_csv;
    const struct column *column[MOST_TABLE_COLUMNS];
};

struct column_order order_columns(const struct column_table *table);
void print_csv_header(struct text *text, const struct column_order *order);
void print_csv_row(struct text *text, const struct column_order *order, const void *row);
/* Gives the row with all its columns. */
json_t *whole_row_json(const struct column_order *order, const void *row);
/* Gives the row as a result's JSON has it. */
json_t *row_json(const struct column_table *table, const void *row);

#endif
