/* Delimited text, split into cells. */
#ifndef TYTO_IO_CELLS_H
#define TYTO_IO_CELLS_H

#include "base/arena.h"
#include "base/text.h"

/* A row's mask has a bit for this many cells. */
enum { MAX_CELLS = 64 };

struct cell_row {
    struct cell_row *next;
    int line, count;
    const char **text;
    double *number;   /* NAN where the cell is not one */
    uint64_t numeric; /* a bit for each of the first cells that is */
};

/* Rows with no text are left out. A space as the delimiter stands for any run of blanks. Check the
 * arena. */
struct cell_row *split_cells(struct arena *arena, const char *text, char delimiter);

/* One cell of a CSV row, which a spreadsheet reads as text and never as a formula. */
void print_text_cell(struct text *text, const char *cell);

/* Each follows a comma, and is empty unless it is finite. */
void print_number_cells(struct text *text, const double *values, int count);

#endif
