#include "spelling.h"

#include "tyto/options.h"

#include <stdio.h>
#include <string.h>

bool has_letter(const char *name) {
    return strcmp(name, "output") == 0;
}

void spell_as_flag(void *user, const char *setting, const char *value, char *text, size_t size) {
    (void)user;
    /* A setting without a row is one of the command's own flags. */
    const char *name = strcmp(setting, "input.parts") == 0 ? "join" : setting;
    tyto_option option;
    if (tyto_option_find(setting, &option)) {
        name = option.name;
        if (option.auto_member && strcmp(setting, option.auto_member) == 0) {
            value = "auto";
        }
    }
    snprintf(text, size, "-%s%s%s%s", has_letter(name) ? "" : "-", has_letter(name) ? "o" : name,
             value ? " " : "", value ? value : "");
}
