/* Options from text, into memory that the context owns. */
#ifndef TYTO_OPTIONS_READ_H
#define TYTO_OPTIONS_READ_H

#include "base/context.h"
#include "tyto/options.h"

/* This is tyto_options_read. */
tyto_status read_options(tyto_context *context, const tyto_option *table,
                         const tyto_setting *settings, int count, void *structure);

/* The rest is for a row's own `read`. Each fails too if the context's arena does. */

/* Reads the value as if the row had no `read`. */
bool read_by_type(tyto_context *context, const tyto_option *option, const char *text, void *own);
/* Reads from `least` to `most` finite numbers with commas between them, and gives their count, or 0
 * for any other text. */
int read_numbers(const char *text, int least, int most, double *values);
bool is_int(double value);
/* Adds a copy of an item to the list that the row describes. */
bool append_item(tyto_context *context, const tyto_option *option, void *own, const void *item);
/* Gives a copy of the list with one more item, and counts that. */
void *appended(tyto_context *context, const void *items, int *count, const void *item, size_t size);

#endif
