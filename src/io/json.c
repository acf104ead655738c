#include "io/json.h"

#include <math.h>

json_t *json_finite(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_numbers(const double *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        array = json_appended(array, json_finite(values[i]));
    }
    return array;
}

json_t *json_appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) != 0) {
        json_decref(array);
        return NULL;
    }
    return array;
}

static int append_bytes(const char *bytes, size_t size, void *text) {
    text_append(text, bytes, size);
    return 0;
}

void json_print(struct text *text, json_t *root) {
    text->failed |=
        json_dump_callback(root, append_bytes, text, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) != 0;
    text_print(text, "\n");
    json_decref(root);
}

const char *valid_utf8(struct arena *arena, const char *text) {
    char *copy = arena_format(arena, "%s", text);
    json_t *checked = json_string(text);
    for (char *at = copy; copy && !checked && *at; at++) {
        *at = (char)((unsigned char)*at < 0x80 ? *at : '?');
    }
    json_decref(checked);
    return copy;
}
