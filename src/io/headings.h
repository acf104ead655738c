/* What the headings of a table say: units, and the order of the rows. */
#ifndef TYTO_IO_HEADINGS_H
#define TYTO_IO_HEADINGS_H

#include "io/table.h"

enum { UNIT_SIZE = 40 };

/* What a heading has beside the words of its name, in lower case and without blanks or brackets:
 * "mv/pa" for "Mic sensitivity [mV / Pa]". `names` ends in NULL. Slashes between words stay. */
void heading_unit(const char *heading, const char *const *names, char unit[UNIT_SIZE]);

/* The column that numbers the channels or microphones, or -1. */
int find_channel_column(const struct number_table *table);

/* Puts the rows in the order of that column, whose numbers must differ. Gaps among them are
 * refused. */
tyto_status sort_by_channel(tyto_context *context, struct arena *arena, const char *path,
                            int column, struct number_table *table);

#endif
