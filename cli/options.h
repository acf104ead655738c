/* The command line, from tables of options: the library's, and the command's own. */
#ifndef TYTO_CLI_OPTIONS_H
#define TYTO_CLI_OPTIONS_H

#include "tyto/tyto.h"

#include <stddef.h>
#include <stdint.h>

enum { EXIT_USAGE = 2 };

/* A table, and the structure that it fills. */
struct flags {
    const tyto_option *table;
    void *target;
    const char *heading; /* It stands above them in the help, unless it is NULL. */
};

/* This is a table of the command's own, with these rows. */
#define OWN_TABLE(...) ((const tyto_option[]){__VA_ARGS__, {.type = TYTO_OPTION_END}})

struct command {
    const char *name;                 /* as typed after "tyto" */
    const char *usage;                /* what follows the name, then a description */
    const struct flags *const *flags; /* The list ends in NULL. */
    int least_operands, most_operands;
};

/* The one context of the process, which is made on first use. It holds the options' values. */
tyto_context *command_context(void);

/* Exits after --help or bad usage. Returns the count of operands, which it moves to argv[0...]. */
int parse_command_line(const struct command *command, int argc, char **argv);
/* Gives the name of one of these flags that the command line had, or NULL. */
const char *any_given(const struct flags *flags);

/* Gives zeroed memory. */
void *allocate_or_exit(size_t count, size_t size);

_Noreturn void usage_error(const char *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
