/* Building JSON with Jansson. A failed allocation anywhere gives NULL, which spreads upward. */
#ifndef TYTO_IO_JSON_H
#define TYTO_IO_JSON_H

#include "array/geometry.h"
#include "base/arena.h"
#include "base/text.h"

#include <jansson.h>

/* null unless finite. */
json_t *json_finite(double value);
json_t *json_numbers(const double *values, int count);
json_t *json_integers(const int *values, int count);
json_t *json_texts(const char *const *texts, int count);
/* Takes over the item, and returns the array or NULL. */
json_t *json_appended(json_t *array, json_t *item);

/* A member of a struct, and the values that a file may give it. */
struct json_field {
    const char *name;
    enum { FIELD_INT, FIELD_DOUBLE, FIELD_BOOL } type;
    size_t offset;
    double low, high;
};

/* Lists of fields end in one without a name. */
json_t *json_of_fields(const struct json_field *fields, const void *record);
/* Gives the name of the first field that is missing or out of range, or NULL. */
const char *json_read_fields(const json_t *object, const struct json_field *fields, void *record);

/* As [[x, y, z], ...]. Reading fails for anything else, and if the arena does. */
json_t *json_of_points(const struct geometry *points);
bool json_read_points(struct arena *arena, const json_t *array, struct geometry *points);

/* Both take over their last argument, and return the object or NULL. */
json_t *json_updated(json_t *object, json_t *members);
json_t *json_with(json_t *object, const char *key, json_t *value);
/* Frees the value with the arena, and returns it or NULL. */
json_t *json_owned(struct arena *arena, json_t *value);

/* Takes over the root. */
void json_print(struct text *text, json_t *root);

/* JSON, HTML and Cairo need UTF-8, which file names may not be: then their other bytes become
 * question marks. NULL if memory runs out. */
const char *valid_utf8(struct arena *arena, const char *text);

#endif
