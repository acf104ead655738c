#include "options.h"

#include "spelling.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_FLAG = 256, MOST_FLAGS = 256, HELP_COLUMN = 30 };

/* These are the flags of the command that runs. */
static struct flag {
    tyto_option option;
    const struct flags *owner;
    bool given;
} flags[MOST_FLAGS];
static int flag_count;

/* A flag as it stands on the command line. A value that a later one replaces has no flag. */
struct word {
    const struct flag *flag;
    const char *value;
};

void usage_error(const char *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "tyto: ");
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nTry 'tyto %s%s--help'.\n", command, *command ? " " : "");
    exit(EXIT_USAGE);
}

static void *or_exit(void *memory) {
    if (!memory) {
        fputs("tyto: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate_or_exit(size_t count, size_t size) {
    return or_exit(calloc(count, size));
}

tyto_context *command_context(void) {
    static tyto_context *context;
    if (!context) {
        context = or_exit(tyto_context_create());
        tyto_context_on_spelling(context, spell_as_flag, NULL);
    }
    return context;
}

static void list_flags(const struct command *command) {
    for (const struct flags *const *owner = command->flags; *owner; owner++) {
        tyto_option option;
        for (int i = 0; flag_count < MOST_FLAGS && tyto_option_at((*owner)->table, i, &option);
             i++) {
            if (!option.hidden) {
                flags[flag_count++] = (struct flag){.option = option, .owner = *owner};
            }
        }
    }
}

static bool takes_value(const tyto_option *option) {
    return option->form || option->choices;
}

static void print_flag(const tyto_option *option) {
    int width = printf("  %s--%s %s", has_letter(option->name) ? "-o, " : "", option->name,
                       option->form ? option->form : "");
    for (int i = 0; option->choices && option->choices[i]; i++) {
        width += printf("%s%s", i > 0 ? "|" : "", option->choices[i]);
    }
    if (width >= HELP_COLUMN) {
        width = 0;
        printf("\n");
    }
    printf("%*s%s%s\n", HELP_COLUMN - width, "", option->help,
           option->repeats ? "; may be repeated" : "");
}

static void print_help(const struct command *command) {
    printf("Usage: tyto %s %s\n\n", command->name, command->usage);
    for (int i = 0; i < flag_count; i++) {
        const struct flags *owner = flags[i].owner;
        if (i > 0 && owner != flags[i - 1].owner && owner->heading) {
            printf("\n%s\n", owner->heading);
        }
        print_flag(&flags[i].option);
    }
}

/* Of an option that takes one value only the last is read, so that no trace of another stays. */
static void drop_earlier(struct word *words, const struct word *last) {
    const tyto_option *option = &last->flag->option;
    for (struct word *word = words; word < last && !option->repeats; word++) {
        if (word->flag != last->flag) {
            continue;
        }
        if (takes_value(option) && strcmp(word->value, last->value) != 0) {
            fprintf(stderr, "tyto: warning: --%s takes one value, so '%s' replaces '%s'\n",
                    option->name, last->value, word->value);
        }
        word->flag = NULL;
    }
}

/* Gives the count of the words. */
static int find_words(const struct command *command, int argc, char **argv, struct word *words) {
    /* getopt's table also has --help, and an empty entry at its end. */
    struct option options[MOST_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
    int count = 0, output = -1;
    for (int i = 0; i < flag_count; i++) {
        const tyto_option *option = &flags[i].option;
        options[i + 1] =
            (struct option){.name = option->name,
                            .has_arg = takes_value(option) ? required_argument : no_argument,
                            .val = FIRST_FLAG + i};
        if (has_letter(option->name)) {
            output = i;
        }
    }
    opterr = 0;
    for (int found; (found = getopt_long(argc, argv, ":ho:", options, NULL)) != -1; count++) {
        if (found == 'h') {
            print_help(command);
            exit(EXIT_SUCCESS);
        }
        if (found == ':') {
            usage_error(command->name, "%s needs a value", argv[optind - 1]);
        }
        int index = found == 'o' ? output : found - FIRST_FLAG;
        if (index < 0 && optopt > 0 && optopt < FIRST_FLAG) {
            usage_error(command->name, "there is no option -%c", optopt);
        }
        if (index < 0) {
            usage_error(command->name, "there is no option %s", argv[optind - 1]);
        }
        flags[index].given = true;
        words[count] = (struct word){.flag = &flags[index], .value = optarg};
        drop_earlier(words, &words[count]);
    }
    return count;
}

static void read_words(const struct command *command, const struct flags *owner,
                       const struct word *words, int count) {
    tyto_setting settings[count + 1];
    int own = 0;
    for (const struct word *word = words; word < words + count; word++) {
        if (word->flag && word->flag->owner == owner) {
            settings[own++] = (tyto_setting){word->flag->option.name, word->value};
        }
    }
    tyto_context *context = command_context();
    if (tyto_options_read(context, owner->table, settings, own, owner->target) != TYTO_OK) {
        usage_error(command->name, "%s", tyto_context_error(context));
    }
}

int parse_command_line(const struct command *command, int argc, char **argv) {
    list_flags(command);
    struct word words[argc];
    int count = find_words(command, argc, argv, words);
    for (const struct flags *const *owner = command->flags; *owner; owner++) {
        read_words(command, *owner, words, count);
    }
    int operands = argc - optind;
    if (operands > command->most_operands) {
        usage_error(command->name, "unexpected argument '%s'",
                    argv[optind + command->most_operands]);
    }
    if (operands < command->least_operands) {
        usage_error(command->name, "a file is missing: tyto %s %.*s", command->name,
                    (int)strcspn(command->usage, "\n"), command->usage);
    }
    memmove(argv, argv + optind, operands * sizeof *argv);
    return operands;
}

const char *any_given(const struct flags *owner) {
    for (int i = 0; i < flag_count; i++) {
        if (flags[i].given && flags[i].owner == owner) {
            return flags[i].option.name;
        }
    }
    return NULL;
}
