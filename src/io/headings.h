/* What the headings of a table say: units, and the order of the rows. */
#ifndef TYTO_IO_HEADINGS_H
#define TYTO_IO_HEADINGS_H

#include "io/table.h"

enum { UNIT_SIZE = 40 };

/* What a heading has beside the words of its name, in lower case and without blanks or brackets:
 * "mv/pa" for "Mic sensitivity [mV / Pa]". `names` ends in NULL. Slashes between words stay. */
void heading_unit(const char *heading, const char *const *names, char unit[UNIT_SIZE]);

/* Puts the rows in the order of a column that numbers the channels, as 3 or as "ch3", and takes
 * that column out. Refuses a column that may or may not be one, if it is out of order. */
tyto_status order_by_channel(tyto_context *context, struct arena *arena, const char *path,
                             struct number_table *table);

#endif
