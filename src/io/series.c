#include "io/series.h"

#include "io/headings.h"

#include <math.h>
#include <string.h>

/* A table has at most this many bytes, since reading takes ten times as many. */
enum { LONGEST_TABLE = 1 << 28 };
/* The time is numbered after the quantities. */
enum { TIME = SERIES_QUANTITIES };

#define TIME_WORDS WORDS("time", "t", "timestamp")

static const struct series_unit time_units[] = {
    {"s", 1}, {"sec", 1}, {"seconds", 1}, {"ms", 1e-3}, {0}};

struct column {
    int quantity;
    double factor;
    bool has_unit;
};

static bool find_unit(const char *heading, const char *const *names,
                      const struct series_unit *units, struct column *column) {
    char unit[UNIT_SIZE];
    heading_unit(heading, names, unit);
    column->has_unit = unit[0] != '\0';
    column->factor = column->has_unit ? 0 : 1;
    for (; units->name; units++) {
        if (strcmp(units->name, unit) == 0) {
            column->factor = units->factor;
        }
    }
    return column->factor != 0;
}

static bool understand(const char *heading, const struct series_layout *layout,
                       struct column *column) {
    for (column->quantity = 0; column->quantity < TIME; column->quantity++) {
        const char *name = layout->name[column->quantity];
        if (heading_has_word(heading, name)) {
            return find_unit(heading, WORDS(name), layout->units, column);
        }
    }
    return heading_has_any(heading, TIME_WORDS) &&
           find_unit(heading, TIME_WORDS, time_units, column);
}

static tyto_status refuse_heading(tyto_context *context, const char *path,
                                  const struct series_layout *layout, const char *heading) {
    return BAD_INPUT(context, "%s: the heading '%s' is not time, %s, %s or %s in a known unit",
                     path, heading, layout->name[0], layout->name[1], layout->name[2]);
}

static bool is_understood(const void *layout, const char *heading) {
    return understand(heading, layout, &(struct column){0});
}

/* Further columns are passed over, unless one may well be a quantity that is otherwise missing. */
static tyto_status check_further_columns(tyto_context *context, const char *path,
                                         const struct number_table *table,
                                         const struct series_layout *layout, const bool *named) {
    const char *const *name = layout->name;
    for (int cell = 0; table->cell_heading && cell < table->cells; cell++) {
        const char *heading = table->cell_heading[cell];
        bool is_rate =
            heading_has_any(heading, WORDS("speed", "velocity", "vel", "rate", "acc", "accel",
                                           "acceleration", "gyro", "std", "error"));
        bool may_be_missed = !named[TIME] && heading_has_any(heading, TIME_WORDS);
        for (int i = 0; i < TIME; i++) {
            may_be_missed |= !named[i] && (heading_has_word(heading, name[i]) ||
                                           heading_has_any(heading, layout->aliases));
        }
        if (may_be_missed && !is_rate && !is_understood(layout, heading)) {
            return refuse_heading(context, path, layout, heading);
        }
    }
    return TYTO_OK;
}

static tyto_status name_columns(tyto_context *context, const char *path,
                                const struct number_table *table,
                                const struct series_layout *layout, struct column *column) {
    const char *const *name = layout->name;
    bool named[TIME + 1] = {0}, clear = table->columns <= TIME + 1 && table->rows > 0;
    for (int i = 0; i < table->columns && clear; i++) {
        column[i] = (struct column){.quantity = i == 0 ? TIME : i - 1, .factor = 1};
        if (table->heading && !understand(table->heading[i], layout, &column[i])) {
            return refuse_heading(context, path, layout, table->heading[i]);
        }
        clear = !named[column[i].quantity];
        named[column[i].quantity] = true;
    }
    TRY(check_further_columns(context, path, table, layout, named));
    return clear && named[TIME] && table->columns >= (table->heading ? 2 : TIME + 1)
               ? TYTO_OK
               : BAD_INPUT(context,
                           "%s needs one column each of time, %s, %s and %s; under a header that "
                           "names them, it may have fewer, or others too",
                           path, name[0], name[1], name[2]);
}

tyto_status read_series(tyto_context *context, struct arena *arena, const char *path,
                        const struct series_layout *layout, struct series *series) {
    const char *text = NULL;
    struct number_table table;
    struct column column[TIME + 1] = {0};
    TRY(read_text(context, arena, path, LONGEST_TABLE, &text));
    TRY(parse_wanted_columns(context, arena, path, text,
                             &(struct column_filter){is_understood, layout}, &table));
    TRY(refuse_units_in_cells(
        context, path, &table,
        WORDS("time", "t", layout->name[0], layout->name[1], layout->name[2])));
    TRY(name_columns(context, path, &table, layout, column));
    *series = (struct series){.rows = table.rows,
                              .time_s = NEW(arena, double, table.rows),
                              .value = arena_alloc(arena, table.rows, sizeof *series->value)};
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    for (const struct column *c = column; c < column + table.columns; c++) {
        *(c->quantity == TIME ? &series->time_has_unit : &series->has_unit[c->quantity]) =
            c->has_unit;
    }
    for (int row = 0; row < table.rows; row++) {
        bool finite = true;
        for (int i = 0; i < table.columns; i++) {
            double value = table_value(&table, row, i) * column[i].factor;
            finite &= fabs(value) < 1e12;
            *(column[i].quantity == TIME ? &series->time_s[row]
                                         : &series->value[row][column[i].quantity]) = value;
        }
        if (!finite || (row > 0 && series->time_s[row] <= series->time_s[row - 1])) {
            return BAD_INPUT(context, "%s: line %d %s", path, table.row[row]->line,
                             finite ? "is not later than the one before" : "lacks a usable number");
        }
    }
    return TYTO_OK;
}
