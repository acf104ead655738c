#include "tyto/columns.h"
#include "api/text.h"
#include "output/map/rows.h"
#include "output/scene/columns.h"

#include <string.h>

bool tyto_column_at(const char *table, int index, tyto_column *column) {
    const struct column_table *found =
        strcmp(table, sound_object_table.name) == 0 ? &sound_object_table : find_map_table(table);
    if (!found) {
        return false;
    }
    struct column_order order = order_columns(found);
    if (index < 0 || index >= order.count) {
        return false;
    }
    const struct column *own = order.column[index];
    *column = (tyto_column){.name = own->name,
                            .help = own->help,
                            .type = own->type,
                            .may_be_empty = own->may_be_empty,
                            .in_csv = index < order.in_csv};
    return true;
}

tyto_status tyto_map_rows(tyto_context *context, const tyto_map_result *result, const char *table,
                          tyto_format format, char **text) {
    context_begin(context);
    *text = NULL;
    const struct column_table *found = find_map_table(table);
    if (!found) {
        return BAD_ARGUMENT(context, "a mapping has no table '%s'", table);
    }
    struct text built = {0};
    if (format == TYTO_FORMAT_JSON) {
        json_print(&built, whole_rows_json(result, found));
    } else if (format == TYTO_FORMAT_CSV) {
        print_rows_csv(&built, result, found);
    } else {
        return BAD_ARGUMENT(context, "the rows of a table are CSV or JSON");
    }
    return hand_over_text(context, &built, text);
}
