/* The numbers in a CSV file, as spreadsheets and scripts save it: any usual separator, decimal
 * commas, title rows, a header, comments and columns of names. */
#ifndef TYTO_IO_TABLE_H
#define TYTO_IO_TABLE_H

#include "base/arena.h"
#include "base/context.h"
#include "io/cells.h"
#include "io/file_kind.h"

struct number_table {
    int rows, columns;    /* columns of text are left out */
    double *value;        /* [rows][columns] */
    const char **heading; /* [columns], or NULL without a header */
    /* The same with the columns of text: */
    int cells;
    const struct cell_row **row; /* [rows], in the file's order; each may end early */
    const char **cell_heading;   /* [cells], or NULL */
};

/* Reads a text file, without its byte-order mark. */
tyto_status read_text(tyto_context *context, struct arena *arena, const char *path, size_t limit,
                      const char **text);

/* A file without numbers gives no rows. `path` is for errors. */
tyto_status parse_number_table(tyto_context *context, struct arena *arena, const char *path,
                               const char *text, struct number_table *table);

struct column_filter {
    bool (*wants)(const void *user, const char *heading);
    const void *user;
};

/* The same, but under a header the other columns count as text, whatever they hold. */
tyto_status parse_wanted_columns(tyto_context *context, struct arena *arena, const char *path,
                                 const char *text, const struct column_filter *filter,
                                 struct number_table *table);

static inline double table_value(const struct number_table *table, int row, int column) {
    return table->value[(size_t)row * table->columns + column];
}

/* The first column whose heading has `word` as a whole word, in any case; -1 if none has. */
int table_find(const struct number_table *table, const char *word);
bool heading_has_word(const char *heading, const char *word);

/* The same for lists that end in NULL. */
int table_find_any(const struct number_table *table, const char *const *words);
bool heading_has_any(const char *heading, const char *const *words);
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* True if the column counts the rows, from 0 or from 1. */
bool table_column_counts(const struct number_table *table, int column);

/* Rewrites a list of microphones in JSON as CSV, so that its keys mean what headings do. The list
 * may lie anywhere in the document. It holds rows of numbers or objects, or is an object of
 * columns. Unless it `is_geometry`, plain numbers will do. */
tyto_status json_as_table(tyto_context *context, struct arena *arena, const char *path,
                          const char *text, bool is_geometry, const char **table);

/* Reads a geometry or a calibration from a file of arrays. It gives the one array that has the
 * shape for it: a matrix with an axis of 2 or 3 if it `is_geometry`, and otherwise a vector. Each
 * row is then a microphone. */
tyto_status read_small_table(tyto_context *context, struct arena *arena, const char *path,
                             enum file_family family, bool is_geometry, struct number_table *table);

#endif
