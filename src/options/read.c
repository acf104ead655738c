#include "options/read.h"

#include "options/table.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_SIZE = 100, MOST_SHOWN = 200 };

int read_numbers(const char *text, int least, int most, double *values) {
    for (int count = 1; count <= most; count++) {
        char number[NUMBER_SIZE];
        size_t length = strcspn(text, ",");
        format_into(number, sizeof number, "%.*s", (int)length, text);
        if (length >= sizeof number || !parse_number(number, &values[count - 1])) {
            return 0;
        }
        if (text[length] == '\0') {
            return count >= least ? count : 0;
        }
        text += length + 1;
    }
    return 0;
}

bool is_int(double value) {
    return fabs(value) <= INT_MAX && value == floor(value);
}

static bool point_to(const tyto_option *option, void *own, const void *target) {
    memcpy((char *)own + option->offset, &target, sizeof target);
    return target != NULL;
}

static int *count_of(const tyto_option *option, void *own) {
    return (int *)((char *)own + option->count_offset);
}

static void *extended(tyto_context *context, const void *items, int *count, const void *more,
                      int more_count, size_t size) {
    char *all = arena_alloc(&context->settings, (size_t)*count + more_count, size);
    if (all && *count > 0) {
        memcpy(all, items, *count * size);
    }
    if (all) {
        memcpy(all + *count * size, more, more_count * size);
        *count += more_count;
    }
    return all;
}

void *appended(tyto_context *context, const void *items, int *count, const void *item,
               size_t size) {
    return extended(context, items, count, item, 1, size);
}

static bool append_items(tyto_context *context, const tyto_option *option, void *own,
                         const void *more, int count) {
    const void *items;
    memcpy(&items, (char *)own + option->offset, sizeof items);
    return point_to(
        option, own,
        extended(context, items, count_of(option, own), more, count, option->item_size));
}

bool append_item(tyto_context *context, const tyto_option *option, void *own, const void *item) {
    return append_items(context, option, own, item, 1);
}

/* Gives the numbers, with the initial value for those that are left out, or NULL. */
static double *read_item(tyto_context *context, const tyto_option *option, const char *text) {
    int room = max_int(option->most, (int)(option->item_size / sizeof(double)));
    double *values = NEW(&context->settings, double, room);
    for (int i = 0; values && i < room; i++) {
        values[i] = option->initial;
    }
    return values && read_numbers(text, option->least, option->most, values) ? values : NULL;
}

static bool read_list(tyto_context *context, const tyto_option *option, const char *text,
                      void *own) {
    if (option->repeats) {
        const double *item = read_item(context, option, text);
        return item && append_item(context, option, own, item);
    }
    int count = 1;
    for (const char *at = text; *at; at++) {
        count += *at == ',';
    }
    double *values = NEW(&context->settings, double, count);
    *count_of(option, own) = count;
    return point_to(option, own, values) && read_numbers(text, count, count, values);
}

static bool read_channels(tyto_context *context, const tyto_option *option, const char *text,
                          void *own) {
    int channels[MAX_CHANNELS], count = 0;
    for (char *end = NULL; *text >= '0' && *text <= '9'; text = end + 1) {
        long first = strtol(text, &end, 10), last = first;
        if (end[0] == '-' && end[1] >= '0' && end[1] <= '9') {
            last = strtol(end + 1, &end, 10);
        }
        if (last < first || last > INT16_MAX || last - first >= MAX_CHANNELS - count) {
            return false;
        }
        for (long channel = first; channel <= last; channel++) {
            channels[count++] = (int)channel;
        }
        if (*end != ',') {
            return *end == '\0' && append_items(context, option, own, channels, count);
        }
    }
    return false;
}

/* Gives -1 for a text that is none of them. */
static int find_choice(const char *const *choices, const char *text) {
    for (int i = 0; choices && choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            return i;
        }
    }
    return -1;
}

static bool read_seed(const char *text, uint64_t *seed) {
    errno = 0;
    *seed = strtoull(text, NULL, 10);
    return text[strspn(text, "0123456789")] == '\0' && errno == 0;
}

static bool read_integer(const char *text, int *integer) {
    double value = 0;
    if (!read_numbers(text, 1, 1, &value) || !is_int(value)) {
        return false;
    }
    *integer = (int)value;
    return true;
}

bool read_by_type(tyto_context *context, const tyto_option *option, const char *text, void *own) {
    void *member = (char *)own + option->offset;
    switch (option->type) {
    case TYTO_OPTION_SWITCH:
        *(bool *)member = !option->choices || find_choice(option->choices, text) == 1;
        return !option->choices || find_choice(option->choices, text) >= 0;
    case TYTO_OPTION_CHOICE:
        *(int *)member = find_choice(option->choices, text);
        return *(int *)member >= 0;
    case TYTO_OPTION_INTEGER:
        return read_integer(text, member);
    case TYTO_OPTION_SEED:
        return read_seed(text, member);
    case TYTO_OPTION_NUMBER:
    case TYTO_OPTION_NUMBERS:
        if (option->may_be_infinite && strcmp(text, "inf") == 0) {
            *(double *)member = INFINITY;
            return true;
        }
        return read_numbers(text, option->least, option->most, member);
    case TYTO_OPTION_POINTER:
        return point_to(option, own, read_item(context, option, text));
    case TYTO_OPTION_LIST:
        return read_list(context, option, text, own);
    case TYTO_OPTION_CHANNELS:
        return read_channels(context, option, text, own);
    case TYTO_OPTION_TEXT:
    case TYTO_OPTION_INPUT:
    case TYTO_OPTION_OUTPUT:
        return point_to(option, own, arena_format(&context->settings, "%s", text));
    default:
        return false;
    }
}

static tyto_status refuse_value(tyto_context *context, const tyto_option *option,
                                const char *text) {
    struct text form = {0};
    text_print(&form, "%s", option->form ? option->form : "");
    for (int i = 0; option->choices && option->choices[i]; i++) {
        text_print(&form, "%s%s", i > 0 ? "|" : "", option->choices[i]);
    }
    context_set_error(context, "{@%s} takes %s%s, not '%.*s'", option->name,
                      form.failed ? "another value" : form.data,
                      option->type == TYTO_OPTION_INTEGER ? ", a whole number" : "", MOST_SHOWN,
                      text);
    text_release(&form);
    return TYTO_BAD_ARGUMENT;
}

static tyto_status read_option(tyto_context *context, const tyto_option *option, const char *text,
                               void *own) {
    if (option->auto_member && strcmp(text, "auto") == 0) {
        *(bool *)((char *)own + option->auto_offset) = true;
        return TYTO_OK;
    }
    bool lacks_value = *text == '\0' && (option->form || option->choices);
    if (lacks_value || !(option->read ? option->read : read_by_type)(context, option, text, own)) {
        return context->settings.failed ? NO_MEMORY(context) : refuse_value(context, option, text);
    }
    /* A row's own `read` may have set other members, and left the row's as it was. */
    return check_option(context, option, own, !option->read);
}

static bool is_any_given(const tyto_setting *settings, int count, const char *names) {
    for (int i = 0; i < count; i++) {
        if (is_among(settings[i].name, names)) {
            return true;
        }
    }
    return false;
}

static tyto_status refuse_alone(tyto_context *context, const tyto_option *option) {
    char needed[MESSAGE_SIZE] = "";
    for (const char *name = option->needs; *name; name += strspn(name, ",")) {
        size_t used = strlen(needed), length = strcspn(name, ",");
        format_into(needed + used, sizeof needed - used, "%s{@%.*s}", used > 0 ? " or " : "",
                    (int)length, name);
        name += length;
    }
    return BAD_ARGUMENT(context, "{@%s} needs %s", option->name, needed);
}

/* A name that a group hides gives way to a row of the same name that is shown. */
static bool find_option(const tyto_option *table, const char *name, tyto_option *found) {
    bool exists = false;
    tyto_option option;
    for (int i = 0; option_at(table, i, &option); i++) {
        if (strcmp(option.name, name) == 0 && (!exists || found->hidden)) {
            *found = option;
            exists = true;
        }
    }
    return exists;
}

tyto_status read_options(tyto_context *context, const tyto_option *table,
                         const tyto_setting *settings, int count, void *structure) {
    for (const tyto_setting *setting = settings; setting < settings + count; setting++) {
        tyto_option option;
        if (!find_option(table, setting->name, &option)) {
            return BAD_ARGUMENT(context, "there is no option '%s'", setting->name);
        }
        if (option.needs && !is_any_given(settings, count, option.needs)) {
            return refuse_alone(context, &option);
        }
        if (option.excludes && is_any_given(settings, count, option.excludes)) {
            return BAD_ARGUMENT(context, "give {@%s} or {@%s}, not both", option.excludes,
                                option.name);
        }
        TRY(read_option(context, &option, setting->value ? setting->value : "",
                        (char *)structure + option.base));
    }
    return TYTO_OK;
}
