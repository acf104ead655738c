#include "io/headings.h"
#include "io/numeric/formats.h"
#include "io/numeric/rate.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* A table of samples has at most this many bytes, since reading takes ten times as many. */
enum { LARGEST_TABLE = 1 << 28 };
/* The sample rate is sought in this many bytes of each title line. */
enum { LINE_SIZE = 200 };
/* The sample rate is sought in this many lines above the table. */
enum { MOST_TITLE_LINES = 100 };

/* A line such as "# fs = 48000" or "Sample rate;48 kHz". Gives 0 for any other. */
static double rate_in_line(char *line) {
    char *number = line + strcspn(line, "0123456789"),
         *rest = number + strspn(number, "0123456789");
    if ((*rest == '.' || *rest == ',') && strspn(rest + 1, "0123456789") > 0) {
        rest += 1 + strspn(rest + 1, "0123456789");
    }
    rest += (*rest == 'e' || *rest == 'E') ? 1 + strspn(rest + 1, "+0123456789") : 0;
    char unit[UNIT_SIZE];
    double rate = 0;
    heading_unit(rest, WORDS("hz", "\""), unit);
    *rest = '\0';
    if (!parse_number(number, &rate) || (unit[0] != '\0' && strcmp(unit, "khz") != 0)) {
        return 0;
    }
    *number = '\0';
    rate *= unit[0] != '\0' ? 1000 : 1;
    /* A lower one may be 48,000 with its separator of thousands. */
    return names_rate(line) && rate >= LOWEST_LIKELY_RATE ? rate : 0;
}

static double rate_in_titles(const char *text, int lines) {
    double rate = 0;
    for (int i = 0; i < min_int(lines, MOST_TITLE_LINES) && rate == 0; i++) {
        char line[LINE_SIZE];
        size_t length = strcspn(text, "\r\n");
        format_into(line, sizeof line, "%.*s", (int)length, text);
        rate = rate_in_line(line);
        text += length + (text[length] == '\r');
        text += *text == '\n';
    }
    return rate;
}

/* A channel that is all NaN, or all empty, must not pass for a column of names. */
static tyto_status check_no_channel_is_lost(const struct variable_list *list,
                                            const struct number_table *table) {
    const struct cell_row *row = table->row[0];
    bool has_begun = false;
    for (int i = 0; i < row->count; i++) {
        const char *cell = row->text[i];
        bool is_void = strcasecmp(cell + (cell[0] == '-'), "nan") == 0 ||
                       strcasecmp(cell + (cell[0] == '-'), "inf") == 0 || strcmp(cell, "NA") == 0;
        bool is_headed = table->cell_heading && i < table->cells && table->cell_heading[i][0];
        bool is_gap = cell[0] == '\0' && has_begun && (is_headed || !table->cell_heading);
        bool has_unit = isnan(row->number[i]) && has_begun &&
                        strchr("0123456789", cell[cell[0] == '-']) && cell[0] != '\0' &&
                        !strpbrk(cell, ":/");
        if (is_void || is_gap || has_unit) {
            return BAD_INPUT(list->context,
                             "%s, line %d: \"%.40s\" in column %d is not a number; fill a channel "
                             "that was not recorded with zeros",
                             list->path, row->line, cell, i + 1);
        }
        has_begun |= !isnan(row->number[i]);
    }
    return TYTO_OK;
}

/* Whether it is written as 1,234 or -12.345 are, which may be counts with a separator of thousands.
 */
static bool may_be_thousands(const char *cell) {
    cell += cell[0] == '-';
    size_t digits = strspn(cell, "0123456789");
    return digits >= 1 && digits <= 3 && cell[0] != '0' && cell[digits] != '\0' &&
           strspn(cell + digits + 1, "0123456789") == 3 && cell[digits + 4] == '\0';
}

/* Sound passes through zero, so a channel that truly has decimals also has values such as 0.123. */
static tyto_status refuse_thousands(const struct variable_list *list,
                                    const struct number_table *table) {
    for (int cell = 0; cell < table->cells; cell++) {
        const struct cell_row *marked = NULL;
        bool may_be = true, has_counts = false;
        for (int i = 0; i < table->rows && may_be; i++) {
            const struct cell_row *row = table->row[i];
            may_be = cell < row->count && !isnan(row->number[cell]);
            if (may_be && strpbrk(row->text[cell], ".,")) {
                may_be = may_be_thousands(row->text[cell]);
                if (!marked) {
                    marked = row;
                }
            } else if (may_be) {
                has_counts |= row->number[cell] != 0;
            }
        }
        if (may_be && marked && has_counts) {
            return BAD_INPUT(
                list->context,
                "%s, line %d: %s seems to have a separator of thousands; save the table "
                "without them",
                list->path, marked->line, marked->text[cell]);
        }
    }
    return TYTO_OK;
}

/* A header may be no more than the numbers of the channels. */
static bool begins_with_numbering(const struct number_table *table) {
    double first = table_value(table, 0, 0);
    bool counts = !table->heading && table->columns > 1 && (first == 0 || first == 1);
    for (int column = 1; column < table->columns && counts; column++) {
        counts = table_value(table, 0, column) == first + column;
    }
    return counts;
}

/* With more columns than rows, each row is a channel. */
static tyto_status add_channels(struct variable_list *list, const struct number_table *table,
                                double rate) {
    int skipped = begins_with_numbering(table), rows = table->rows - skipped;
    bool by_rows = table->columns > rows;
    int channels = by_rows ? rows : table->columns, length = by_rows ? table->columns : rows;
    for (int channel = 0; channel < channels; channel++) {
        const char *heading = table->heading && !by_rows ? table->heading[channel] : "";
        struct variable vector = {.rate = rate, .in_pascals = heading_has_word(heading, "Pa")};
        vector.name = heading[0] != '\0' ? arena_format(list->arena, "%s", heading)
                                         : arena_format(list->arena, "%s %d",
                                                        by_rows ? "row" : "column", channel + 1);
        double *values = NEW(list->arena, double, length);
        for (int i = 0; values && i < length; i++) {
            values[i] = by_rows ? table_value(table, skipped + channel, i)
                                : table_value(table, skipped + i, channel);
        }
        TRY(add_vector(list, vector, values, length));
    }
    return TYTO_OK;
}

static tyto_status read_columns(struct variable_list *list, struct arena *scratch) {
    const char *text = NULL;
    struct number_table table;
    TRY(read_text(list->context, scratch, list->path, LARGEST_TABLE, &text));
    TRY(parse_number_table(list->context, scratch, list->path, text, &table));
    if (table.rows == 0) {
        return BAD_INPUT(list->context, "%s is text, but no table of samples", list->path);
    }
    TRY(refuse_units_in_cells(list->context, list->path, &table, WORDS("time", "t")));
    TRY(check_no_channel_is_lost(list, &table));
    TRY(refuse_thousands(list, &table));
    return add_channels(list, &table, rate_in_titles(text, table.row[0]->line - 1));
}

tyto_status list_columns(struct variable_list *list) {
    struct arena scratch = {0};
    list->are_channels = true;
    tyto_status status = read_columns(list, &scratch);
    arena_release(&scratch);
    return status;
}
