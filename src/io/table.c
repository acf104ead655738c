#include "io/table.h"

#include "io/file.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

tyto_status read_text(tyto_context *context, struct arena *arena, const char *path, size_t limit,
                      const char **text) {
    char *bytes = NULL;
    size_t size = 0;
    TRY(read_file(context, arena, path, limit, &bytes, &size));
    if (strlen(bytes) != size) {
        return BAD_INPUT(context, "%s is not UTF-8 text; save it as CSV in UTF-8", path);
    }
    *text = bytes + (strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    return TYTO_OK;
}

/* What a spreadsheet saves for a failed formula: #N/A, #DIV/0!, #NAME? and the like. */
static bool is_formula_error(const char *cell) {
    if (cell[0] != '#') {
        return false;
    }
    const char *end = cell + 1 + strspn(cell + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strcmp(cell, "#N/A") == 0 || strcmp(end, "!") == 0 || strcmp(end, "?") == 0;
}

static bool is_comment(const struct cell_row *row) {
    const char *first = row->text[0];
    return (first[0] == '#' || first[0] == '%') && !isdigit((unsigned char)first[1]) &&
           !is_formula_error(first);
}

/* Which cells are numbers, in the data rows. */
struct layout {
    uint64_t numeric;
    int cells; /* in the longest of those rows */
    long numbers;
};

/* The pattern of most rows, by a majority vote in which a row weighs as much as it has numbers. */
static struct layout find_layout(const struct cell_row *rows) {
    struct layout layout = {0};
    long lead = 0;
    for (const struct cell_row *row = rows; row; row = row->next) {
        long weight = is_comment(row) ? 0 : __builtin_popcountll(row->numeric);
        lead += row->numeric == layout.numeric ? weight : -weight;
        if (lead < 0) {
            layout.numeric = row->numeric;
            lead = -lead;
        }
    }
    for (const struct cell_row *row = rows; row; row = row->next) {
        if (row->numeric == layout.numeric && !is_comment(row)) {
            layout.numbers += __builtin_popcountll(row->numeric);
            layout.cells = max_int(layout.cells, row->count);
        }
    }
    return layout;
}

/* The delimiter that finds the most numbers. A comma wins no tie, as it may be a decimal one. */
static tyto_status choose_delimiter(tyto_context *context, const char *text, char *delimiter) {
    enum { SAMPLE_BYTES = 1 << 16 };
    struct arena arena = {0};
    const char *sample = arena_format(&arena, "%.*s", SAMPLE_BYTES, text);
    long most = -1;
    for (const char *candidate = ";\t |,"; *candidate && sample; candidate++) {
        long numbers = find_layout(split_cells(&arena, sample, *candidate)).numbers;
        if (numbers > most) {
            most = numbers;
            *delimiter = *candidate;
        }
    }
    bool failed = arena.failed;
    arena_release(&arena);
    return failed ? NO_MEMORY(context) : TYTO_OK;
}

static bool is_data_column(const struct layout *layout, int column) {
    /* Past the mask, a row that is all numbers so far goes on so. */
    return (layout->numeric >> min_int(column, MAX_CELLS - 1)) & 1;
}

/* pandas heads unnamed columns 0, 1, 2. */
static bool is_pandas_header(const struct cell_row *row) {
    int skipped = row->text[0][0] == '\0';
    for (int i = skipped; i < row->count; i++) {
        if (row->number[i] != i - skipped || strchr(row->text[i], '.')) {
            return false;
        }
    }
    return row->count - skipped >= 2 || skipped;
}

/* Even a row with no number left is data then, and not a title or a footer. */
static bool has_failed_formula(const struct cell_row *row, const struct layout *layout) {
    for (int i = 0; i < min_int(row->count, layout->cells); i++) {
        if (is_data_column(layout, i) && is_formula_error(row->text[i])) {
            return true;
        }
    }
    return false;
}

static bool starts_data(const struct cell_row *row, const struct layout *layout) {
    bool as_wide = row->count >= 64 - __builtin_clzll(layout->numeric);
    int shared = __builtin_popcountll(row->numeric & layout->numeric);
    bool mostly_numbers = 2 * shared >= __builtin_popcountll(layout->numeric);
    return !is_comment(row) && as_wide && (mostly_numbers || has_failed_formula(row, layout));
}

/* What is needed to refuse 1,234 beside 0.5. */
struct decimal_marks {
    const char *with_point, *with_comma;
};

/* As accountants write it: (1.5) or 1.5-. A column of those must not pass for one of names. */
static bool is_odd_negative(const char *cell) {
    size_t length = strlen(cell);
    return strspn(cell, "0123456789.,()-") == length && strpbrk(cell, "0123456789") &&
           (cell[0] == '(' || cell[length - 1] == '-');
}

static tyto_status add_row(tyto_context *context, const char *path, const struct cell_row *row,
                           const struct layout *layout, struct decimal_marks *marks,
                           struct number_table *table) {
    table->row[table->rows] = row;
    double *value = table->value + (size_t)table->rows++ * table->columns;
    for (int i = 0; i < layout->cells; i++) {
        if (!is_data_column(layout, i) && (i >= row->count || !is_odd_negative(row->text[i]))) {
            continue;
        }
        if (i >= row->count || row->text[i][0] == '\0') {
            return BAD_INPUT(context, "%s, line %d: column %d is empty", path, row->line, i + 1);
        }
        if (isnan(row->number[i])) {
            return BAD_INPUT(context, "%s, line %d: \"%.40s\" is not a number", path, row->line,
                             row->text[i]);
        }
        if (strchr(row->text[i], '.')) {
            marks->with_point = row->text[i];
        }
        if (strchr(row->text[i], ',')) {
            marks->with_comma = row->text[i];
        }
        if (marks->with_point && marks->with_comma) {
            return BAD_INPUT(context,
                             "%s, line %d: %s and %s use different decimal marks; use one, and no "
                             "thousands separator",
                             path, row->line, marks->with_point, marks->with_comma);
        }
        *value++ = row->number[i];
    }
    if (row->numeric >> 1 >> (min_int(layout->cells, MAX_CELLS) - 1)) {
        return BAD_INPUT(context, "%s, line %d has more numbers than the other rows", path,
                         row->line);
    }
    return TYTO_OK;
}

static bool is_units_row(const struct cell_row *row) {
    for (int i = 0; i < row->count; i++) {
        const char *cell = row->text[i];
        bool is_unit = strchr("([-", cell[0]) || strchr(cell, '/') || strncmp(cell, "dB", 2) == 0 ||
                       heading_has_any(cell, WORDS("m", "mm", "cm", "in", "ft", "deg", "rad", "s",
                                                   "ms", "Pa", "V"));
        if (!is_unit || heading_has_any(cell, WORDS("x", "y", "z"))) {
            return false;
        }
    }
    return true;
}

/* A row of units under the names becomes part of them. */
static const struct cell_row *with_units(struct arena *arena, const struct cell_row *names,
                                         const struct cell_row *units) {
    struct cell_row joined = *names;
    joined.text = NEW(arena, const char *, names->count);
    for (int i = 0; joined.text && i < names->count; i++) {
        joined.text[i] = i < units->count && units->text[i][0] &&
                                 !heading_has_word(names->text[i], units->text[i])
                             ? arena_format(arena, "%s (%s)", names->text[i], units->text[i])
                             : names->text[i];
    }
    const struct cell_row *copy = COPY(arena, &joined, 1);
    return arena->failed ? names : copy;
}

static void set_headings(struct arena *arena, const struct cell_row *header,
                         const struct layout *layout, struct number_table *table) {
    /* NumPy's "# x y z" has a cell too many, and R's header leaves out the row names. */
    int shift = strcmp(header->text[0], "#") == 0 && header->count > layout->cells;
    shift -= header->count == layout->cells - 1 && !is_data_column(layout, 0);
    if (header->count - shift < 64 - __builtin_clzll(layout->numeric)) {
        return;
    }
    table->heading = NEW(arena, const char *, table->columns);
    table->cell_heading = NEW(arena, const char *, layout->cells);
    for (int i = 0, column = 0; !arena->failed && i < layout->cells; i++) {
        table->cell_heading[i] =
            i + shift >= 0 && i + shift < header->count ? header->text[i + shift] : "";
        if (is_data_column(layout, i)) {
            table->heading[column++] = table->cell_heading[i];
        }
    }
}

/* A comment such as "# 1ch (lower board)" tells of one row, and its words head no columns. */
static bool is_remark(const struct cell_row *row, const struct layout *layout, char delimiter) {
    if (!is_comment(row)) {
        return false;
    }
    for (int i = 0; i < row->count && delimiter == ' '; i++) {
        if (isdigit((unsigned char)row->text[i][0])) {
            return true;
        }
    }
    for (int pair = 0; pair < 3; pair++, row = row->next->next) {
        if (!row || !is_comment(row) || !row->next || !starts_data(row->next, layout)) {
            return false;
        }
    }
    return true;
}

/* The first row that heads two of the wanted columns, or NULL. */
static struct cell_row *find_wanted_header(struct cell_row *row,
                                           const struct column_filter *filter) {
    for (; row; row = row->next) {
        int wanted = 0;
        for (int i = 0; i < row->count; i++) {
            wanted += filter->wants(filter->user, row->text[i]);
        }
        if (wanted >= 2) {
            break;
        }
    }
    return row;
}

/* Empties the cells of the other columns, so that nothing in them can be a fault. */
static void drop_columns(struct cell_row *rows, char delimiter,
                         const struct column_filter *filter) {
    const struct cell_row *header = find_wanted_header(rows, filter);
    int shift = header && strcmp(header->text[0], "#") == 0, widest = 0;
    for (const struct cell_row *row = header ? header->next : NULL; row; row = row->next) {
        if (row->numeric) {
            widest = max_int(widest, row->count);
        }
    }
    /* Between blanks, a heading such as "x (m)" is two cells, and the columns cannot be told. */
    if (!header || widest > header->count - shift ||
        (delimiter == ' ' && widest < header->count - shift)) {
        return;
    }
    for (int i = 0; i < widest; i++) {
        if (filter->wants(filter->user, header->text[i + shift])) {
            continue;
        }
        for (struct cell_row *row = header->next; row; row = row->next) {
            if (i < row->count && !is_comment(row)) {
                row->text[i] = "";
                row->number[i] = NAN;
                row->numeric &= i < MAX_CELLS ? ~((uint64_t)1 << i) : UINT64_MAX;
            }
        }
    }
}

tyto_status parse_number_table(tyto_context *context, struct arena *arena, const char *path,
                               const char *text, struct number_table *table) {
    return parse_wanted_columns(context, arena, path, text, NULL, table);
}

tyto_status parse_wanted_columns(tyto_context *context, struct arena *arena, const char *path,
                                 const char *text, const struct column_filter *filter,
                                 struct number_table *table) {
    char delimiter = ',';
    TRY(choose_delimiter(context, text, &delimiter));
    struct cell_row *rows = split_cells(arena, text, delimiter);
    if (filter) {
        drop_columns(rows, delimiter, filter);
    }
    const struct cell_row *row = rows, *header = NULL, *last = NULL;
    struct layout layout = find_layout(row);
    *table = (struct number_table){0};
    if (layout.numbers == 0) {
        return arena->failed ? NO_MEMORY(context) : TYTO_OK;
    }
    for (; row && (!starts_data(row, &layout) || (!header && is_pandas_header(row)));
         row = row->next) {
        if (is_remark(row, &layout, delimiter)) {
            continue;
        }
        if (header && header->count >= max_int(row->count, 2) && is_units_row(row)) {
            header = with_units(arena, header, row);
        } else if (row->count > 1 || !header || layout.cells == 1) {
            header = row;
        }
    }
    size_t room = 0;
    for (const struct cell_row *later = row; later; later = later->next, room++) {
        bool has_data = later->numeric & layout.numeric || has_failed_formula(later, &layout);
        if (has_data && !is_comment(later)) {
            last = later;
        }
    }
    for (int i = 0; i < layout.cells; i++) {
        table->columns += is_data_column(&layout, i);
    }
    table->value = NEW(arena, double, room * table->columns);
    table->cells = layout.cells;
    table->row = NEW(arena, const struct cell_row *, room);
    if (header) {
        set_headings(arena, header, &layout, table);
    }
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    struct decimal_marks marks = {0};
    for (; last && row != last->next; row = row->next) {
        if (!is_comment(row)) {
            TRY(add_row(context, path, row, &layout, &marks, table));
        }
    }
    return TYTO_OK;
}

bool heading_has_word(const char *heading, const char *word) {
    size_t length = strlen(word);
    for (const char *at = heading; *at; at++) {
        if ((at == heading || !isalpha((unsigned char)at[-1])) &&
            strncasecmp(at, word, length) == 0 && !isalpha((unsigned char)at[length])) {
            return true;
        }
    }
    return false;
}

int table_find(const struct number_table *table, const char *word) {
    for (int column = 0; table->heading && column < table->columns; column++) {
        if (heading_has_word(table->heading[column], word)) {
            return column;
        }
    }
    return -1;
}

int table_find_any(const struct number_table *table, const char *const *words) {
    int column = -1;
    for (; *words && column < 0; words++) {
        column = table_find(table, *words);
    }
    return column;
}

bool heading_has_any(const char *heading, const char *const *words) {
    while (*words && !heading_has_word(heading, *words)) {
        words++;
    }
    return *words != NULL;
}

bool table_column_counts(const struct number_table *table, int column) {
    double first = table_value(table, 0, column);
    for (int row = 0; row < table->rows; row++) {
        if (table_value(table, row, column) != first + row) {
            return false;
        }
    }
    return first == 0 || first == 1;
}
