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

json_t *json_integers(const int *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        array = json_appended(array, json_integer(values[i]));
    }
    return array;
}

json_t *json_texts(const char *const *texts, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        array = json_appended(array, json_string(texts[i]));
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

json_t *json_with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

json_t *json_updated(json_t *object, json_t *members) {
    if (json_object_update_new(object, members) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

json_t *json_of_points(const struct geometry *points) {
    json_t *array = json_array();
    for (const tyto_point *p = points->position; p < points->position + points->count; p++) {
        array = json_appended(array, json_pack("[fff]", p->x, p->y, p->z));
    }
    return array;
}

bool json_read_points(struct arena *arena, const json_t *array, struct geometry *points) {
    size_t count = json_array_size(array);
    bool valid = count > 0 && count <= MAX_CHANNELS;
    *points = (struct geometry){.count = (int)count,
                                .position = valid ? NEW(arena, tyto_point, count) : NULL};
    valid = points->position != NULL;
    for (size_t i = 0; i < count && valid; i++) {
        tyto_point *p = &points->position[i];
        valid = json_unpack(json_array_get(array, i), "[FFF!]", &p->x, &p->y, &p->z) == 0;
    }
    return valid;
}

static void release_json(void *value) {
    json_decref(value);
}

json_t *json_owned(struct arena *arena, json_t *value) {
    return value && arena_own(arena, release_json, value) ? value : NULL;
}

json_t *json_of_fields(const struct json_field *fields, const void *record) {
    json_t *object = json_object();
    for (const struct json_field *field = fields; field->name; field++) {
        const void *at = (const char *)record + field->offset;
        object = json_with(object, field->name,
                           field->type == FIELD_INT      ? json_integer(*(const int *)at)
                           : field->type == FIELD_DOUBLE ? json_finite(*(const double *)at)
                                                         : json_boolean(*(const bool *)at));
    }
    return object;
}

const char *json_read_fields(const json_t *object, const struct json_field *fields, void *record) {
    for (const struct json_field *field = fields; field->name; field++) {
        const json_t *value = json_object_get(object, field->name);
        void *at = (char *)record + field->offset;
        double number = json_number_value(value);
        bool in_range = number >= field->low && number <= field->high;
        if (field->type == FIELD_BOOL && json_is_boolean(value)) {
            *(bool *)at = json_is_true(value);
        } else if (field->type == FIELD_INT && json_is_integer(value) && in_range) {
            *(int *)at = (int)number;
        } else if (field->type == FIELD_DOUBLE && json_is_number(value) && in_range) {
            *(double *)at = number;
        } else {
            return field->name;
        }
    }
    return NULL;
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
