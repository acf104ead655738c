#include "options/table.h"

#include "input/bounds.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { NAME_SIZE = 96 };

bool is_among(const char *name, const char *names) {
    char wanted[NAME_SIZE], all[MESSAGE_SIZE];
    format_into(wanted, sizeof wanted, ",%s,", name);
    format_into(all, sizeof all, ",%s,", names);
    return strstr(all, wanted) != NULL;
}

/* Counts `index` down by the rows that it passes. */
static bool find_row(const tyto_option *table, int *index, tyto_option *option) {
    for (const tyto_option *row = table; row->type != TYTO_OPTION_END; row++) {
        if (row->type == TYTO_OPTION_GROUP && find_row(row->table, index, option)) {
            option->base += row->offset;
            option->hidden |= row->without && is_among(option->name, row->without);
            return true;
        }
        if (row->type != TYTO_OPTION_GROUP && (*index)-- == 0) {
            *option = *row;
            return true;
        }
    }
    return false;
}

bool option_at(const tyto_option *table, int index, tyto_option *option) {
    return find_row(table, &index, option);
}

void set_initial_options(const tyto_option *table, void *structure) {
    tyto_option option;
    for (int i = 0; option_at(table, i, &option); i++) {
        void *member = (char *)structure + option.base + option.offset;
        if (option.type == TYTO_OPTION_NUMBER) {
            *(double *)member = option.initial;
        } else if (option.type == TYTO_OPTION_INTEGER) {
            *(int *)member = (int)option.initial;
        }
    }
}

static const void *pointer_of(const tyto_option *option, const void *own) {
    const void *pointer;
    memcpy(&pointer, (const char *)own + option->offset, sizeof pointer);
    return pointer;
}

/* Gives how many items the member points to. */
static int count_items(const tyto_option *option, const void *own) {
    if (option->type == TYTO_OPTION_POINTER) {
        return pointer_of(option, own) != NULL;
    }
    return *(const int *)((const char *)own + option->count_offset);
}

static tyto_status check_within(tyto_context *context, const char *what, const tyto_option *option,
                                double value, double low, double high) {
    char name[NAME_SIZE];
    format_into(name, sizeof name, "%s{@%s}", what, option->member ? option->member : option->name);
    return CHECK_BOUNDS(context, {name, value, low, high, false});
}

static tyto_status check_numbers(tyto_context *context, const tyto_option *option,
                                 const double *values, int count, bool may_be_initial) {
    for (int i = 0; i < count && option->low < option->high; i++) {
        double value = values[i];
        bool is_initial = value == option->initial || (isnan(value) && isnan(option->initial));
        if (!(may_be_initial && is_initial) && !(option->may_be_infinite && value == INFINITY)) {
            TRY(check_within(context, "", option, value, option->low, option->high));
        }
    }
    return TYTO_OK;
}

static tyto_status check_items(tyto_context *context, const tyto_option *option, const void *own) {
    const char *items = pointer_of(option, own);
    int count = count_items(option, own);
    int most = option->most_items > 0 ? option->most_items : INT_MAX;
    TRY(check_within(context, "the number of ", option, count, 0, most));
    if (count > 0 && !items) {
        return BAD_ARGUMENT(context, "{@%s} has a count, but no items", option->member);
    }
    for (int i = 0; i < count && option->low < option->high; i++) {
        const double *numbers = (const void *)(items + i * option->item_size);
        TRY(check_numbers(context, option, numbers, option->least, false));
        TRY(check_numbers(context, option, numbers + option->least, option->most - option->least,
                          true));
    }
    return TYTO_OK;
}

static tyto_status check_choice(tyto_context *context, const tyto_option *option, int chosen) {
    int count = 0;
    while (option->choices[count]) {
        count++;
    }
    return check_within(context, "", option, chosen, 0, count - 1);
}

tyto_status check_option(tyto_context *context, const tyto_option *option, const void *own,
                         bool was_given) {
    const void *member = (const char *)own + option->offset;
    switch (option->type) {
    case TYTO_OPTION_CHOICE:
        return check_choice(context, option, *(const int *)member);
    case TYTO_OPTION_INTEGER:
        return check_numbers(context, option, &(double){*(const int *)member}, 1, !was_given);
    case TYTO_OPTION_NUMBER:
        return check_numbers(context, option, member, 1, !was_given);
    case TYTO_OPTION_NUMBERS:
        return check_numbers(context, option, member, option->most, !was_given);
    case TYTO_OPTION_POINTER:
    case TYTO_OPTION_LIST:
    case TYTO_OPTION_CHANNELS:
        return check_items(context, option, own);
    default:
        return TYTO_OK;
    }
}

tyto_status check_options(tyto_context *context, const tyto_option *table, const void *structure) {
    tyto_option option;
    for (int i = 0; option_at(table, i, &option); i++) {
        TRY(check_option(context, &option, (const char *)structure + option.base, false));
    }
    return TYTO_OK;
}

/* Gives the bytes that the member points to, or 0 if it is no pointer or a NULL one. */
static size_t pointed_size(const tyto_option *option, const void *own) {
    switch (option->type) {
    case TYTO_OPTION_POINTER:
    case TYTO_OPTION_LIST:
    case TYTO_OPTION_CHANNELS:
        return count_items(option, own) * option->item_size;
    case TYTO_OPTION_TEXT:
    case TYTO_OPTION_INPUT:
    case TYTO_OPTION_OUTPUT:
        return pointer_of(option, own) ? strlen(pointer_of(option, own)) + 1 : 0;
    default:
        return 0;
    }
}

void keep_options(struct arena *arena, const tyto_option *table, void *structure) {
    tyto_option option;
    for (int i = 0; option_at(table, i, &option); i++) {
        char *own = (char *)structure + option.base;
        size_t size = pointed_size(&option, own);
        if (size > 0) {
            const void *copy = arena_copy(arena, pointer_of(&option, own), size, 1);
            memcpy(own + option.offset, &copy, sizeof copy);
        }
    }
}

const char **list_option_inputs(struct arena *arena, const tyto_option *table,
                                const void *structure, int *count) {
    tyto_option option;
    int rows = 0;
    while (option_at(table, rows, &option)) {
        rows++;
    }
    const char **paths = NEW(arena, const char *, rows);
    *count = 0;
    for (int i = 0; paths && option_at(table, i, &option); i++) {
        if (option.type == TYTO_OPTION_INPUT) {
            paths[(*count)++] = pointer_of(&option, (const char *)structure + option.base);
        }
    }
    return paths;
}
