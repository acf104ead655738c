/* A list of microphones in JSON, rewritten as CSV so that its keys mean what headings do. */
#include "io/table.h"

#include "io/headings.h"
#include "io/json.h"

#include <string.h>

/* The list of microphones is sought to this depth of the document. */
enum { DEEPEST_NESTING = 8 };
/* A microphone's object may have this many keys, each of which becomes a column. */
enum { MOST_KEYS = 32 };

#define COLUMN_WORDS WORDS("x", "azimuth", "az", "factor", "sensitivity", "real")

struct list {
    json_t *node;
    const char *key, *unit;
    int likelihood; /* that its key names the microphones */
};

struct search {
    bool is_geometry;
    struct list best, rival;
};

static bool is_numbers(const json_t *node) {
    size_t i = 0;
    while (json_is_number(json_array_get(node, i))) {
        i++;
    }
    return i > 0 && i == json_array_size(node);
}

static bool is_point(const json_t *node) {
    return is_numbers(node) && (json_array_size(node) == 2 || json_array_size(node) == 3);
}

static bool is_columns(json_t *node) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(node, key, value) {
        if (is_numbers(value) && heading_has_any(key, COLUMN_WORDS)) {
            return true;
        }
    }
    return false;
}

static bool is_record(json_t *node) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(node, key, value) {
        if (is_point(value) || heading_has_any(key, COLUMN_WORDS) ||
            json_is_number(json_object_get(value, "x"))) {
            return true;
        }
    }
    return false;
}

static bool is_list(const struct search *search, json_t *node) {
    json_t *first = json_array_get(node, 0);
    return is_columns(node) || (!search->is_geometry && is_numbers(node)) ||
           (json_array_size(node) > 1 && (is_numbers(first) || is_record(first)));
}

static int likelihood_of(const char *key) {
    bool names_ours = strcasestr(key, "mic") || strcasestr(key, "sensor") ||
                      strcasestr(key, "receiver") || strcasestr(key, "calib");
    bool names_places = strcasestr(key, "pos") || strcasestr(key, "coord") ||
                        strcasestr(key, "geom") || strcasestr(key, "loc");
    return strcasestr(key, "source") ? -4 : 2 * names_ours + names_places;
}

static const char *unit_in(const json_t *node, const char *outer) {
    const char *unit = json_string_value(json_object_get(node, "unit"));
    if (!unit) {
        unit = json_string_value(json_object_get(node, "units"));
    }
    return unit ? unit : outer;
}

static void seek(struct search *search, struct list own, int depth) {
    own.unit = unit_in(own.node, own.unit);
    if (is_list(search, own.node)) {
        if (!search->best.node || own.likelihood > search->best.likelihood) {
            search->best = own;
            search->rival = (struct list){0};
        } else if (own.likelihood == search->best.likelihood) {
            search->rival = own;
        }
        return;
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(depth < DEEPEST_NESTING ? own.node : NULL, key, value) {
        seek(search, (struct list){value, key, own.unit, own.likelihood + likelihood_of(key)},
             depth + 1);
    }
}

static const char *unit_of_key(const char *key, const char *otherwise) {
    return length_unit_in(key) ? length_unit_in(key) : otherwise;
}

/* Adds a point's coordinates to the record. */
static bool set_point(json_t *record, const json_t *point) {
    static const char *const axes[] = {"x", "y", "z"};
    bool is_set = true;
    for (size_t axis = 0; axis < 3; axis++) {
        json_t *value =
            json_is_array(point) ? json_array_get(point, axis) : json_object_get(point, axes[axis]);
        is_set &= !value || json_object_set(record, axes[axis], value) == 0;
    }
    return is_set;
}

/* Gives one microphone as an object of plain values. Of several points in it, such as its position
 * and its direction, the likeliest by name is taken. */
static json_t *flatten(json_t *item, const char **unit) {
    json_t *record = json_object(), *value = NULL, *point = json_is_array(item) ? item : NULL;
    const char *key = NULL, *point_key = NULL;
    bool is_set = record != NULL;
    json_object_foreach(item, key, value) {
        double number = 0;
        if (json_is_string(value) && parse_number(json_string_value(value), &number)) {
            is_set &= json_object_set_new(record, key, json_real(number)) == 0;
        } else if (json_is_number(value) || json_is_string(value) ||
                   (json_is_null(value) && heading_has_any(key, WORDS("x", "y", "z")))) {
            is_set &= json_object_set(record, key, value) == 0;
        } else if ((is_point(value) || json_object_get(value, "x")) &&
                   (!point_key || likelihood_of(key) > likelihood_of(point_key))) {
            point = value;
            point_key = key;
        }
    }
    *unit = unit_in(item, unit_of_key(point_key ? point_key : "", *unit));
    if (!is_set || (!json_object_get(record, "x") && !set_point(record, point))) {
        json_decref(record);
        return NULL;
    }
    return record;
}

/* Gives the list as an array of flat objects. */
static json_t *as_records(struct list *list) {
    json_t *records = json_array(), *value = NULL;
    const char *key = NULL;
    size_t i = 0, count = 0;
    json_array_foreach(list->node, i, value) {
        records = json_appended(records, flatten(value, &list->unit));
    }
    json_object_foreach(list->node, key, value) {
        if (is_numbers(value) && heading_has_any(key, COLUMN_WORDS)) {
            count = json_array_size(value);
        }
    }
    for (i = 0; i < count; i++) {
        json_t *record = json_object();
        json_object_foreach(list->node, key, value) {
            bool is_column =
                json_array_size(value) == count || heading_has_any(key, WORDS("y", "z"));
            if (is_column) {
                json_t *cell = json_is_array(value) ? json_array_get(value, i) : value;
                record = json_with(record, key, cell ? json_incref(cell) : json_null());
            }
        }
        records = json_appended(records, record);
    }
    return records;
}

static void print_cell(struct text *text, const json_t *value) {
    if (json_is_number(value)) {
        text_print(text, "%.17g", json_number_value(value));
    } else {
        print_text_cell(text, json_is_string(value) ? json_string_value(value) : "null");
    }
}

static void print_heading(struct text *text, const char *key, const char *unit) {
    char heading[MESSAGE_SIZE];
    bool takes_unit = unit && !length_unit_in(key) &&
                      heading_has_any(key, WORDS("x", "y", "z", "r", "radius", "sensitivity"));
    format_into(heading, sizeof heading, takes_unit ? "%s (%s)" : "%s", key, unit);
    print_text_cell(text, heading);
}

static tyto_status print_records(tyto_context *context, const char *path, const json_t *records,
                                 const char *unit, struct text *text) {
    json_t *first = json_array_get(records, 0), *value = NULL;
    const char *key = NULL;
    if (json_object_size(first) > MOST_KEYS) {
        return BAD_INPUT(context, "%s has more than the limit of %d values for a microphone", path,
                         MOST_KEYS);
    }
    for (size_t row = 0; row <= json_array_size(records); row++) {
        const json_t *record = row > 0 ? json_array_get(records, row - 1) : first;
        const char *gap = "\n";
        json_object_foreach(first, key, value) {
            const json_t *own = json_object_get(record, key);
            if (json_is_number(value) != json_is_number(own) || json_is_null(own)) {
                return BAD_INPUT(context, "%s: microphone %zu has no number for \"%.40s\"", path,
                                 json_is_number(own) || row == 0 ? 0 : row - 1, key);
            }
            text_print(text, "%s", gap);
            gap = ";";
            if (row == 0) {
                print_heading(text, key, unit);
            } else {
                print_cell(text, own);
            }
        }
        if (json_object_get(record, "z") && !json_object_get(first, "z")) {
            return BAD_INPUT(context, "%s: microphone 0 has no number for \"z\"", path);
        }
    }
    return TYTO_OK;
}

/* Turns a row for each coordinate into a row for each microphone. */
static json_t *transposed(const json_t *rows) {
    json_t *points = json_array();
    for (size_t i = 0; i < json_array_size(json_array_get(rows, 0)); i++) {
        json_t *point = json_array();
        for (size_t axis = 0; axis < json_array_size(rows); axis++) {
            point =
                json_appended(point, json_incref(json_array_get(json_array_get(rows, axis), i)));
        }
        points = json_appended(points, point);
    }
    return points;
}

/* Bare numbers have no keys. A calibration's are its factors. */
static tyto_status name_numbers(tyto_context *context, struct arena *arena, const char *path,
                                bool is_geometry, struct list *list) {
    size_t width = json_array_size(json_array_get(list->node, 0));
    if (is_numbers(list->node)) {
        bool may_be_factors =
            !*list->key || strcasestr(list->key, "calib") || strcasestr(list->key, "factor");
        if (!may_be_factors) {
            return BAD_INPUT(context,
                             "%s: call \"%.40s\" \"factor\" if it holds pascals per sample unit",
                             path, list->key);
        }
        list->node = json_owned(arena, json_pack("{sO}", "factor", list->node));
        return list->node ? TYTO_OK : NO_MEMORY(context);
    }
    for (size_t i = 0; width > 0 && i < json_array_size(list->node); i++) {
        if (json_array_size(json_array_get(list->node, i)) != width) {
            return BAD_INPUT(context, "%s: row %zu has another length than row 0", path, i);
        }
    }
    if (width > 0 && (!is_geometry || (width > 3 && json_array_size(list->node) > 3))) {
        return BAD_INPUT(context, "%s has rows of %zu numbers; name them, as objects do", path,
                         width);
    }
    if (width > 3) {
        list->node = json_owned(arena, transposed(list->node));
    }
    return list->node ? TYTO_OK : NO_MEMORY(context);
}

tyto_status json_as_table(tyto_context *context, struct arena *arena, const char *path,
                          const char *text, bool is_geometry, const char **table) {
    json_error_t error;
    json_t *root = json_loads(text, JSON_DECODE_INT_AS_REAL, &error);
    if (!root) {
        return BAD_INPUT(context, "%s, line %d: invalid JSON: %s", path, error.line, error.text);
    }
    struct search search = {.is_geometry = is_geometry};
    seek(&search, (struct list){.node = json_owned(arena, root), .key = ""}, 0);
    struct list *list = &search.best;
    if (!list->node) {
        return BAD_INPUT(context, "%s holds no list with %s for each microphone", path,
                         is_geometry ? "[x, y, z]" : "a factor");
    }
    if (search.rival.node) {
        return BAD_INPUT(context,
                         "%s has the lists \"%.40s\" and \"%.40s\"; call the right one "
                         "\"microphone_positions\", or delete the other",
                         path, list->key, search.rival.key);
    }
    list->unit = unit_of_key(list->key, list->unit);
    TRY(name_numbers(context, arena, path, is_geometry, list));
    const json_t *records = json_owned(arena, as_records(list));
    struct text rows = {0};
    tyto_status status =
        records ? print_records(context, path, records, list->unit, &rows) : NO_MEMORY(context);
    *table = arena_format(arena, "%s", rows.data ? rows.data : "");
    arena->failed |= rows.failed;
    text_release(&rows);
    return arena->failed ? NO_MEMORY(context) : status;
}
