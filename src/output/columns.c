#include "output/columns.h"

#include "io/cells.h"

#include <string.h>

static bool is_in_table(const struct column *column, const struct column_table *table) {
    return !column->only_in || strcmp(column->only_in, table->name) == 0;
}

static void add_once(struct column_order *order, const struct column *column) {
    for (int i = 0; i < order->count; i++) {
        if (order->column[i] == column) {
            return;
        }
    }
    if (order->count < MOST_TABLE_COLUMNS) {
        order->column[order->count++] = column;
    }
}

struct column_order order_columns(const struct column_table *table) {
    struct column_order order = {0};
    for (const char *name = table->released; name && *name; name += strspn(name, ",")) {
        size_t length = strcspn(name, ",");
        for (const struct column *column = table->columns; column->name; column++) {
            if (is_in_table(column, table) && strlen(column->name) == length &&
                strncmp(column->name, name, length) == 0) {
                add_once(&order, column);
            }
        }
        name += length;
    }
    for (const struct column *column = table->columns; column->name; column++) {
        if (is_in_table(column, table) && !column->json_only) {
            add_once(&order, column);
        }
    }
    order.in_csv = order.count;
    for (const struct column *column = table->columns; column->name; column++) {
        if (is_in_table(column, table)) {
            add_once(&order, column);
        }
    }
    return order;
}

static json_t *cell_json(const struct column *column, const void *row) {
    if (column->derive) {
        return column->derive(row);
    }
    const char *owner;
    memcpy(&owner, (const char *)row + column->part, sizeof owner);
    const void *member = owner + column->offset;
    switch (column->type) {
    case TYTO_COLUMN_INTEGER: {
        int integer = *(const int *)member;
        return column->may_be_empty && integer == 0 ? json_null() : json_integer(integer);
    }
    case TYTO_COLUMN_NUMBER:
        return json_finite(*(const double *)member);
    case TYTO_COLUMN_FLAG:
        return json_boolean(*(const bool *)member);
    default:
        return json_pack("s?", *(const char *const *)member);
    }
}

void print_csv_header(struct text *text, const struct column_order *order) {
    for (int i = 0; i < order->in_csv; i++) {
        text_print(text, "%s%s", order->column[i]->name, i + 1 < order->in_csv ? "," : "\n");
    }
}

void print_csv_row(struct text *text, const struct column_order *order, const void *row) {
    for (int i = 0; i < order->in_csv; i++) {
        const struct column *column = order->column[i];
        json_t *cell = cell_json(column, row);
        text->failed |= !cell;
        if (json_is_real(cell)) {
            text_print(text, column->format ? column->format : "%.6g", json_real_value(cell));
        } else if (json_is_integer(cell)) {
            text_print(text, "%d", (int)json_integer_value(cell));
        } else if (json_is_boolean(cell)) {
            text_print(text, "%d", json_is_true(cell));
        } else if (json_is_string(cell)) {
            print_text_cell(text, json_string_value(cell));
        }
        json_decref(cell);
        text_append(text, i + 1 < order->in_csv ? "," : "\n", 1);
    }
}

json_t *whole_row_json(const struct column_order *order, const void *row) {
    json_t *object = json_object();
    for (int i = 0; i < order->count; i++) {
        object = json_with(object, order->column[i]->name, cell_json(order->column[i], row));
    }
    return object;
}

json_t *row_json(const struct column_table *table, const void *row) {
    json_t *object = json_object();
    for (const struct column *column = table->columns; column->name; column++) {
        if (!column->csv_only && is_in_table(column, table)) {
            object = json_with(object, column->name, cell_json(column, row));
        }
    }
    return object;
}
