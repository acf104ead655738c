/* Building JSON with Jansson. A failed allocation anywhere gives NULL, which spreads upward. */
#ifndef TYTO_IO_JSON_H
#define TYTO_IO_JSON_H

#include "base/arena.h"
#include "base/text.h"

#include <jansson.h>

/* null unless finite. */
json_t *json_finite(double value);
json_t *json_numbers(const double *values, int count);
/* Takes over the item, and returns the array or NULL. */
json_t *json_appended(json_t *array, json_t *item);

/* Takes over the root. */
void json_print(struct text *text, json_t *root);

/* JSON, HTML and Cairo need UTF-8, which file names may not be: then their other bytes become
 * question marks. NULL if memory runs out. */
const char *valid_utf8(struct arena *arena, const char *text);

#endif
