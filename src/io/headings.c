#include "io/headings.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || (unsigned char)byte > 127 || byte == '"' ||
           byte == '\'' || byte == '%';
}

static bool is_among(const char *word, size_t length, const char *const *names) {
    for (; *names; names++) {
        if (strlen(*names) == length && strncasecmp(word, *names, length) == 0) {
            return true;
        }
    }
    return false;
}

void heading_unit(const char *heading, const char *const *names, char unit[UNIT_SIZE]) {
    size_t used = 0;
    bool divides = false;
    for (const char *word = heading + (heading[0] == '%'); *word;) {
        size_t length = 0;
        while (is_word_byte(word[length])) {
            length++;
        }
        bool per = is_among(word, length, WORDS("per"));
        /* "x in mm" has a preposition, and "x in" has inches. */
        bool preposition =
            is_among(word, length, WORDS("in")) &&
            strpbrk(word + length, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
            strchr(" _", word[length]);
        if (length == 0 || per) {
            divides |= per || *word == '/';
        } else if (!preposition && !is_among(word, length, names)) {
            if (divides && used > 0 && used + 1 < UNIT_SIZE) {
                unit[used++] = '/';
            }
            divides = false;
            for (size_t i = 0; i < length && used + 1 < UNIT_SIZE; i++) {
                unit[used++] =
                    (char)(word[i] >= 'A' && word[i] <= 'Z' ? word[i] - 'A' + 'a' : word[i]);
            }
        }
        word += length > 0 ? length : 1;
    }
    unit[used] = '\0';
}

static const struct {
    const char *name;
    double metres;
} LENGTH_UNITS[] = {
    {"mm", 0.001},          {"millimetre", 0.001}, {"millimetres", 0.001}, {"millimeter", 0.001},
    {"millimeters", 0.001}, {"cm", 0.01},          {"centimetre", 0.01},   {"centimetres", 0.01},
    {"centimeter", 0.01},   {"centimeters", 0.01}, {"inch", 0.0254},       {"inches", 0.0254},
    {"ft", 0.3048},         {"foot", 0.3048},      {"feet", 0.3048},       {"m", 1},
    {"metre", 1},           {"metres", 1},         {"meter", 1},           {"meters", 1},
};

const char *length_unit_in(const char *name) {
    for (int i = 0; i < COUNT_OF(LENGTH_UNITS); i++) {
        if (heading_has_word(name, LENGTH_UNITS[i].name)) {
            return LENGTH_UNITS[i].name;
        }
    }
    return NULL;
}

double metres_per(const char *unit) {
    for (int i = 0; i < COUNT_OF(LENGTH_UNITS); i++) {
        if (strcmp(unit, LENGTH_UNITS[i].name) == 0) {
            return LENGTH_UNITS[i].metres;
        }
    }
    return NAN;
}

tyto_status find_angle_units(tyto_context *context, const char *path,
                             const struct number_table *table, const int *columns, int count,
                             double *radians) {
    const char *bare = NULL;
    double largest = 0;
    for (int i = 0; i < count; i++) {
        const char *heading = table->heading[columns[i]];
        bool in_radians = heading_has_any(heading, WORDS("rad", "radian", "radians"));
        radians[i] = in_radians ? 1 : PI / 180;
        if (in_radians || strstr(heading, "°") ||
            heading_has_any(heading, WORDS("deg", "degree", "degrees"))) {
            continue;
        }
        if (strpbrk(heading, "([")) {
            return BAD_INPUT(context, "%s: the unit of \"%.40s\" is not known; write deg or rad",
                             path, heading);
        }
        bare = heading;
        for (int row = 0; row < table->rows; row++) {
            largest = fmax(largest, fabs(table_value(table, row, columns[i])));
        }
    }
    if (largest > 0 && largest < 2 * PI + 0.01) {
        return BAD_INPUT(
            context, "%s: \"%.40s\" could be in degrees or radians; write (deg) or (rad) after it",
            path, bare);
    }
    return TYTO_OK;
}

tyto_status refuse_units_in_cells(tyto_context *context, const char *path,
                                  const struct number_table *table, const char *const *words) {
    const struct cell_row *row = table->cell_heading && table->rows > 0 ? table->row[0] : NULL;
    for (int cell = 0; row && cell < min_int(table->cells, row->count); cell++) {
        const char *text = row->text[cell];
        /* A date or a clock's time has no unit to move. */
        if (isnan(row->number[cell]) && isdigit((unsigned char)text[text[0] == '-']) &&
            !strchr(text, ':') && heading_has_any(table->cell_heading[cell], words)) {
            return BAD_INPUT(
                context, "%s, line %d: \"%.40s\" is not a number; the unit goes into the header",
                path, row->line, text);
        }
    }
    return TYTO_OK;
}

/* How surely a heading says that its column numbers the channels. */
enum claim { CLAIM_NONE, CLAIM_PERHAPS, CLAIM_MICROPHONE, CLAIM_CHANNEL };

static enum claim claim_of(const char *heading) {
    const char *const *channel =
        WORDS("channel", "channels", "chan", "ch", "input", "kanal", "canal");
    const char *const *microphone = WORDS("mic", "microphone", "mikrofon", "capsule", "sensor");
    char rest[UNIT_SIZE];
    heading_unit(heading,
                 WORDS("channel", "channels", "chan", "ch", "input", "kanal", "canal", "mic",
                       "microphone", "mikrofon", "capsule", "sensor", "daq", "adc", "audio", "wav",
                       "recorder", "number", "num", "no", "nr", "n", "id", "index", "idx", "name",
                       "label", "unnamed", "from", "0", "1", "based"),
                 rest);
    return rest[0] != '\0'                        ? CLAIM_NONE
           : heading_has_any(heading, channel)    ? CLAIM_CHANNEL
           : heading_has_any(heading, microphone) ? CLAIM_MICROPHONE
                                                  : CLAIM_PERHAPS;
}

/* NAN unless the cell is a whole number, or ends in one. */
static double number_in(const struct cell_row *row, int cell) {
    if (cell >= row->count || !isnan(row->number[cell])) {
        return cell < row->count && row->number[cell] == floor(row->number[cell])
                   ? row->number[cell]
                   : NAN;
    }
    const char *text = row->text[cell], *digits = text + strlen(text);
    while (digits > text && isdigit((unsigned char)digits[-1])) {
        digits--;
    }
    return *digits ? (double)strtoll(digits, NULL, 10) : NAN;
}

struct numbered_row {
    double number;
    int row;
};

static int by_number(const void *first, const void *second) {
    const struct numbered_row *a = first, *b = second;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                  : a->row - b->row;
}

struct numbering {
    bool whole, counts, in_order; /* it counts if it runs up from 0 or 1 without a gap */
    int repeated;                 /* a place in the order, or 0 */
};

static struct numbering study_column(const struct number_table *table, int cell,
                                     struct numbered_row *order) {
    for (int row = 0; row < table->rows; row++) {
        order[row] = (struct numbered_row){.number = number_in(table->row[row], cell), .row = row};
        if (isnan(order[row].number)) {
            return (struct numbering){0};
        }
    }
    qsort(order, table->rows, sizeof *order, by_number);
    struct numbering numbering = {
        .whole = true, .counts = order->number == 0 || order->number == 1, .in_order = true};
    for (int i = 1; i < table->rows; i++) {
        numbering.counts &= order[i].number == order->number + i;
        numbering.in_order &= order[i].row == i;
        if (order[i].number == order[i - 1].number) {
            numbering.repeated = i;
        }
    }
    return numbering;
}

static bool rearrange(struct arena *arena, const struct numbered_row *order, int cell,
                      struct number_table *table) {
    int gone = -1;
    for (int column = 0; column < table->columns; column++) {
        if (table->heading[column] == table->cell_heading[cell]) {
            gone = column;
        }
    }
    struct number_table sorted = {.rows = table->rows,
                                  .value = NEW(arena, double, (size_t)table->rows * table->columns),
                                  .heading = NEW(arena, const char *, table->columns),
                                  .cells = table->cells,
                                  .row = table->row,
                                  .cell_heading = table->cell_heading};
    int columns = table->columns - (gone >= 0);
    for (int column = 0; column < table->columns && !arena->failed; column++) {
        if (column != gone) {
            for (int row = 0; row < table->rows; row++) {
                sorted.value[(size_t)row * columns + sorted.columns] =
                    table_value(table, order[row].row, column);
            }
            sorted.heading[sorted.columns++] = table->heading[column];
        }
    }
    *table = sorted;
    return !arena->failed;
}

tyto_status order_by_channel(tyto_context *context, struct arena *arena, const char *path,
                             struct number_table *table) {
    enum { FEWEST_TELLING_ROWS = 4 };
    struct numbered_row *order = NEW(arena, struct numbered_row, table->rows);
    if (!order) {
        return NO_MEMORY(context);
    }
    for (enum claim claim = CLAIM_CHANNEL; claim > CLAIM_NONE; claim--) {
        for (int cell = 0; cell < table->cells; cell++) {
            const char *heading = table->cell_heading ? table->cell_heading[cell]
                                  : cell == 0         ? ""
                                                      : NULL;
            if (!heading || claim_of(heading) != claim ||
                (claim == CLAIM_PERHAPS && table->cells == 1)) {
                continue;
            }
            struct numbering numbering = study_column(table, cell, order);
            if (claim == CLAIM_CHANNEL && !numbering.whole) {
                return BAD_INPUT(context, "%s: the column \"%.40s\" must number the channels", path,
                                 heading);
            }
            if (claim == CLAIM_CHANNEL && numbering.repeated) {
                return BAD_INPUT(context, "%s, line %d: channel %g comes twice", path,
                                 table->row[order[numbering.repeated].row]->line,
                                 order[numbering.repeated].number);
            }
            if (table->cell_heading &&
                (claim == CLAIM_CHANNEL || (claim == CLAIM_MICROPHONE && numbering.counts))) {
                return rearrange(arena, order, cell, table) ? TYTO_OK : NO_MEMORY(context);
            }
            if (numbering.counts && !numbering.in_order && table->rows >= FEWEST_TELLING_ROWS) {
                return BAD_INPUT(
                    context,
                    "%s: column %d numbers the rows out of order. Head it \"channel\" if those "
                    "are the channels, or delete it if the rows are in the channels' order",
                    path, cell + 1);
            }
        }
    }
    return TYTO_OK;
}
