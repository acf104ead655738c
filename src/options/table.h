/* What follows from a table of options for a structure that is filled: its check and its copy. */
#ifndef TYTO_OPTIONS_TABLE_H
#define TYTO_OPTIONS_TABLE_H

#include "base/context.h"
#include "tyto/input.h"
#include "tyto/options.h"

/* Whether the name is one of these, which have commas between them. */
bool is_among(const char *name, const char *names);

/* This is tyto_option_at. */
bool option_at(const tyto_option *table, int index, tyto_option *option);
void set_initial_options(const tyto_option *table, void *structure);

/* `own` is the structure from which the row's offsets count. A number that `was_given` must lie
 * within the bounds even if it is the initial one. */
tyto_status check_option(tyto_context *context, const tyto_option *option, const void *own,
                         bool was_given);
tyto_status check_options(tyto_context *context, const tyto_option *table, const void *structure);
tyto_status check_inputs(tyto_context *context, const tyto_input *inputs, int count);

/* Points the members of a checked structure to copies in the arena. Check the arena. */
void keep_options(struct arena *arena, const tyto_option *table, void *structure);
/* Gives the paths of all that the options name to be read. Check the arena. */
const char **list_option_inputs(struct arena *arena, const tyto_option *table,
                                const void *structure, int *count);

#endif
