#include "tyto/options.h"
#include "options/read.h"
#include "options/table.h"

#include <string.h>

bool tyto_option_at(const tyto_option *table, int index, tyto_option *option) {
    return index >= 0 && option_at(table, index, option);
}

static bool is_member(const tyto_option *option, const char *setting) {
    return strcmp(option->member, setting) == 0 ||
           (option->auto_member && strcmp(option->auto_member, setting) == 0);
}

static bool is_name(const tyto_option *option, const char *setting) {
    return strcmp(option->name, setting) == 0;
}

static bool find(bool (*matches)(const tyto_option *, const char *), const char *setting,
                 tyto_option *option) {
    /* The others are groups in these. Of two members with one name, messages mean the first. */
    static const tyto_option *const tables[] = {tyto_map_table,
                                                tyto_scene_table,
                                                tyto_input_table,
                                                tyto_check_table,
                                                tyto_scene_simulation_table,
                                                tyto_simulation_table,
                                                tyto_dataset_table,
                                                tyto_recording_table,
                                                tyto_train_table,
                                                tyto_map_training_table,
                                                tyto_scene_training_table};
    for (int t = 0; t < COUNT_OF(tables); t++) {
        for (int i = 0; option_at(tables[t], i, option); i++) {
            if (matches(option, setting)) {
                return true;
            }
        }
    }
    return false;
}

bool tyto_option_find(const char *setting, tyto_option *option) {
    return find(is_name, setting, option) || find(is_member, setting, option);
}

void *tyto_options_create(tyto_context *context, const tyto_option *table) {
    const tyto_option *end = table;
    while (end->type != TYTO_OPTION_END) {
        end++;
    }
    void *structure = arena_alloc(&context->settings, 1, end->offset);
    if (structure) {
        set_initial_options(table, structure);
    }
    return structure;
}

tyto_status tyto_options_read(tyto_context *context, const tyto_option *table,
                              const tyto_setting *settings, int count, void *structure) {
    context_begin(context);
    return read_options(context, table, settings, count, structure);
}
