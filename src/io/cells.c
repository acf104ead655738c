#include "io/cells.h"

#include <csv.h>
#include <math.h>
#include <string.h>

struct splitter {
    struct arena *arena;
    bool blanks_delimit;
    int line;
    struct text cells; /* of the current row, each with its terminator */
    int count, filled; /* cells; up to the last that has text */
    struct cell_row *first, **last;
};

static void end_cell(void *text, size_t length, void *data) {
    struct splitter *splitter = data;
    if (length > 0 || !splitter->blanks_delimit) {
        text_append(&splitter->cells, length > 0 ? text : "", length);
        text_append(&splitter->cells, "", 1);
        splitter->count++;
        if (length > 0) {
            splitter->filled = splitter->count;
        }
    }
}

static void add_row(struct splitter *splitter) {
    struct arena *arena = splitter->arena;
    struct cell_row draft = {
        .line = splitter->line,
        .count = splitter->filled,
        .text = NEW(arena, const char *, splitter->filled),
        .number = NEW(arena, double, splitter->filled),
    };
    const char *cell = COPY(arena, splitter->cells.data, splitter->cells.length);
    for (int i = 0; i < draft.count && !arena->failed; i++, cell += strlen(cell) + 1) {
        draft.text[i] = cell;
        if (!parse_number(cell, &draft.number[i])) {
            draft.number[i] = NAN;
        } else if (i < MAX_CELLS) {
            draft.numeric |= (uint64_t)1 << i;
        }
    }
    *splitter->last = COPY(arena, &draft, 1);
    if (*splitter->last) {
        splitter->last = &(*splitter->last)->next;
    }
}

static void end_row(int terminator, void *data) {
    (void)terminator;
    struct splitter *splitter = data;
    splitter->arena->failed |= splitter->cells.failed;
    if (splitter->filled > 0 && !splitter->arena->failed) {
        add_row(splitter);
    }
    splitter->cells.length = splitter->count = splitter->filled = 0;
}

struct cell_row *split_cells(struct arena *arena, const char *text, char delimiter) {
    struct splitter splitter = {.arena = arena, .blanks_delimit = delimiter == ' '};
    splitter.last = &splitter.first;
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)delimiter);
    splitter.line = 1;
    while (*text != '\0') {
        /* Piece by piece, to count lines and to let tabs pass for blanks. */
        size_t length = strcspn(text, "\t\r\n");
        const char *mark = text + length;
        size_t marks = *mark != '\0';
        const char *fed = *mark == '\t' && splitter.blanks_delimit ? " " : mark;
        arena->failed |= csv_parse(&parser, text, length, end_cell, end_row, &splitter) != length;
        arena->failed |= csv_parse(&parser, fed, marks, end_cell, end_row, &splitter) != marks;
        splitter.line += *mark == '\n' || (*mark == '\r' && mark[1] != '\n');
        text = mark + marks;
    }
    csv_fini(&parser, end_cell, end_row, &splitter);
    csv_free(&parser);
    text_release(&splitter.cells);
    return splitter.first;
}

void print_text_cell(struct text *text, const char *cell) {
    const char *quote = strpbrk(cell, ",;\"\t\r\n") ? "\"" : "";
    text_print(text, "%s%s", quote, *cell && strchr("=+-@\t\r", *cell) ? "'" : "");
    for (; *cell; cell++) {
        text_append(text, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
    }
    text_print(text, "%s", quote);
}

void print_number_cells(struct text *text, const double *values, int count) {
    for (int i = 0; i < count; i++) {
        text_append(text, ",", 1);
        if (isfinite(values[i])) {
            text_print(text, "%.6g", values[i]);
        }
    }
}
