/* A geometry or a calibration in a file of arrays. */
#include "io/table.h"

#include "io/headings.h"
#include "io/numeric/choice.h"
#include "io/numeric/formats.h"

#include <string.h>

static bool fits(const struct variable *variable, bool is_geometry) {
    int64_t longer = variable_length(variable),
            shorter = variable->size[0] + variable->size[1] - longer;
    return !variable->flaw && longer > 1 && longer <= MAX_CHANNELS &&
           (is_geometry ? shorter == 2 || shorter == 3 : shorter == 1);
}

static void take_fitting(const struct variable_list *list, bool is_geometry, const char *word,
                         struct choice *choice) {
    choice->count = 0;
    for (const struct variable *v = list->item; v < list->item + list->count; v++) {
        if (fits(v, is_geometry) && strcasestr(v->name, word)) {
            choice->variable[choice->count++] = v;
        }
    }
}

static bool is_level(const double *values, int step) {
    return values[0] == values[step] && values[0] == values[2 * step];
}

/* Says along which stored axis the microphones lie. Three of them tell it only by having one z. */
static tyto_status find_microphone_axis(const struct variable_list *list,
                                        const struct variable *variable, const double *values,
                                        int *axis) {
    *axis = variable_length(variable) > 3 || variable->size[0] == 1
                ? variable->size[1] > variable->size[0]
                : variable->by_columns;
    if (variable->size[0] != 3 || variable->size[1] != 3) {
        return TYTO_OK;
    }
    *axis = is_level(values + 6, 1);
    return is_level(values + 2, 3) != is_level(values + 6, 1)
               ? TYTO_OK
               : BAD_INPUT(list->context,
                           "%s: three microphones could be its rows or its columns; save them as a "
                           "table with the header x,y,z",
                           list->path);
}

tyto_status read_small_table(tyto_context *context, struct arena *arena, const char *path,
                             enum file_family family, bool is_geometry,
                             struct number_table *table) {
    struct variable_list list;
    TRY(list_variables(context, arena, path, family, &list));
    struct choice choice = {.variable = NEW(arena, const struct variable *, list.count)};
    if (!choice.variable) {
        return NO_MEMORY(context);
    }
    /* Among a geometry's arrays the name decides. A calibration's second vector may be its phases.
     */
    take_fitting(&list, is_geometry, "", &choice);
    if (choice.count > 1 && is_geometry) {
        take_fitting(&list, is_geometry, "mic", &choice);
    }
    if (choice.count != 1) {
        return refuse_with_list(&list, NULL,
                                is_geometry ? "must hold one array of x, y and perhaps z, but holds"
                                            : "must hold one vector of factors, but holds",
                                "");
    }
    const struct variable *variable = choice.variable[0];
    double *values = NULL;
    int axis = 0;
    TRY(read_variable(&list, arena, variable, &values));
    TRY(find_microphone_axis(&list, variable, values, &axis));
    int rows = (int)variable->size[axis], columns = (int)variable->size[!axis];
    *table = (struct number_table){.rows = rows,
                                   .columns = columns,
                                   .value = NEW(arena, double, rows *columns),
                                   .heading = NEW(arena, const char *, columns)};
    for (int i = 0; !arena->failed && i < rows * columns; i++) {
        table->value[i] = values[axis == 0 ? i : i % columns * rows + i / columns];
    }
    /* The array's name may have the unit, as positions_mm and sensitivity_mV_per_Pa do. */
    const char *name = family == FILE_NUMPY ? "factor" : own_name(&list, variable),
               *unit = length_unit_in(name);
    for (int i = 0; !arena->failed && i < columns; i++) {
        table->heading[i] =
            is_geometry ? arena_format(arena, "%c %s", "xyz"[i], unit ? unit : "") : name;
    }
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}
