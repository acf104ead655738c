#include "io/array_file.h"

#include "base/text.h"
#include "io/file.h"
#include "io/table.h"

#include <libxml/parser.h>
#include <string.h>

enum { FILE_LIMIT = 1 << 20 };

/* The attributes that one kind of XML file has on each <pos>. */
struct xml_kind {
    const char *item; /* what a <pos> stands for */
    int count;
    const char *attribute[3];
};

static void free_document(void *document) {
    xmlFreeDoc(document);
}

static const xmlNode *next_element(const xmlNode *node) {
    if (node->type == XML_ELEMENT_NODE && node->children) {
        return node->children;
    }
    while (node && !node->next) {
        node = node->parent;
    }
    return node ? node->next : NULL;
}

static tyto_status read_pos(tyto_context *context, const char *path, const xmlNode *node,
                            const struct xml_kind *kind, struct number_table *table) {
    if (table->rows == MAX_CHANNELS) {
        return BAD_INPUT(context, "%s has more than %d entries", path, MAX_CHANNELS);
    }
    for (int i = 0; i < kind->count; i++) {
        xmlChar *text = xmlGetProp(node, (const xmlChar *)kind->attribute[i]);
        double *value = &table->value[table->rows * kind->count + i];
        tyto_status status = TYTO_OK;
        if (!text) {
            bool other_kind =
                xmlHasProp(node, (const xmlChar *)(kind->count == 1 ? "x" : "factor"));
            status = BAD_INPUT(context, "%s, line %ld: %s %d has no %s%s", path, xmlGetLineNo(node),
                               kind->item, table->rows, kind->attribute[i],
                               !other_kind        ? ""
                               : kind->count == 1 ? "; this is a geometry file"
                                                  : "; this is a calibration file");
        } else if (!parse_number((const char *)text, value)) {
            status = BAD_INPUT(context, "%s, line %ld: the %s of %s %d, \"%.40s\", is not a number",
                               path, xmlGetLineNo(node), kind->attribute[i], kind->item,
                               table->rows, text);
        }
        xmlFree(text);
        TRY(status);
    }
    table->rows++;
    return TYTO_OK;
}

static tyto_status parse_xml(tyto_context *context, struct arena *arena, const char *path,
                             const struct xml_kind *kind, struct number_table *table) {
    char *bytes = NULL;
    size_t size = 0;
    TRY(read_file(context, arena, path, FILE_LIMIT, &bytes, &size));
    size_t blanks = strspn(bytes, " \t\r\n");
    xmlInitParser();
    xmlDoc *document = xmlReadMemory(bytes + blanks, (int)(size - blanks), NULL, NULL,
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (!document) {
        const xmlError *error = xmlGetLastError();
        const char *reason = error && error->message ? error->message : "unreadable";
        return BAD_INPUT(context, "%s, line %d: invalid XML: %.*s", path, error ? error->line : 1,
                         (int)strcspn(reason, "\n"), reason);
    }
    *table = (struct number_table){.columns = kind->count};
    table->value = NEW(arena, double, MAX_CHANNELS * kind->count);
    table->heading = COPY(arena, kind->attribute, kind->count);
    if (!arena_own(arena, free_document, document) || arena->failed) {
        return NO_MEMORY(context);
    }
    for (const xmlNode *node = xmlDocGetRootElement(document); node; node = next_element(node)) {
        if (node->type == XML_ELEMENT_NODE && xmlStrEqual(node->name, (const xmlChar *)"pos")) {
            TRY(read_pos(context, path, node, kind, table));
        }
    }
    return table->rows > 0 ? TYTO_OK : BAD_INPUT(context, "%s has no <pos> elements", path);
}

static tyto_status read_either(tyto_context *context, struct arena *arena, const char *path,
                               const struct xml_kind *kind, struct number_table *table) {
    if (has_extension(path, "xml")) {
        return parse_xml(context, arena, path, kind, table);
    }
    const char *text = NULL;
    TRY(read_text(context, arena, path, FILE_LIMIT, &text));
    if (text[strspn(text, " \t\r\n")] == '<') {
        return parse_xml(context, arena, path, kind, table);
    }
    TRY(parse_number_table(context, arena, path, text, table));
    return table->rows > 0 ? TYTO_OK : BAD_INPUT(context, "%s holds no numbers", path);
}

/* MATLAB and Acoular keep a row per coordinate. */
static bool transpose(struct arena *arena, struct number_table *table) {
    double *value = NEW(arena, double, table->rows * table->columns);
    for (int i = 0; value && i < table->rows * table->columns; i++) {
        value[i] = table_value(table, i % table->rows, i / table->rows);
    }
    *table = (struct number_table){table->columns, table->rows, value, NULL};
    return value != NULL;
}

static tyto_unit unit_of(const char *heading) {
    return heading_has_word(heading, "mm")   ? TYTO_UNIT_MM
           : heading_has_word(heading, "cm") ? TYTO_UNIT_CM
           : heading_has_word(heading, "m")  ? TYTO_UNIT_M
                                             : TYTO_UNIT_AUTO;
}

/* Finds the columns of x, y and z; -1 for a z that is not there. */
static tyto_status find_coordinates(tyto_context *context, const char *path,
                                    const struct number_table *table, int column[3]) {
    column[0] = table_find(table, "x");
    column[1] = table_find(table, "y");
    column[2] = table_find(table, "z");
    if (column[0] >= 0 && column[1] >= 0 && column[0] != column[1]) {
        return TYTO_OK;
    }
    int first = table->columns >= 3 && table_column_counts(table, 0);
    int count = table->columns - first;
    bool misnamed = table->columns == 2 && (column[0] >= 0 || column[1] >= 0) && column[2] >= 0;
    if ((count != 2 && count != 3) || misnamed) {
        return BAD_INPUT(context,
                         "%s has %d column%s of numbers; a geometry has x, y and perhaps z. Name "
                         "them in a header, and separate decimal-comma numbers with semicolons",
                         path, table->columns, table->columns == 1 ? "" : "s");
    }
    for (int axis = 0; axis < 3; axis++) {
        column[axis] = axis < count ? first + axis : -1;
    }
    return TYTO_OK;
}

tyto_status read_geometry(tyto_context *context, struct arena *arena, const char *path,
                          struct geometry *geometry, tyto_unit *unit) {
    static const struct xml_kind kind = {"microphone", 3, {"x", "y", "z"}};
    struct number_table table;
    TRY(read_either(context, arena, path, &kind, &table));
    if (table.rows <= 3 && table.columns >= 4 && table_find(&table, "x") < 0 &&
        !table_column_counts(&table, 0) && !transpose(arena, &table)) {
        return NO_MEMORY(context);
    }
    if (table.rows > MAX_CHANNELS) {
        return BAD_INPUT(context, "%s has more than %d microphones", path, MAX_CHANNELS);
    }
    int column[3];
    TRY(find_coordinates(context, path, &table, column));
    *geometry =
        (struct geometry){.count = table.rows, .position = NEW(arena, tyto_point, table.rows)};
    if (!geometry->position) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < table.rows; i++) {
        geometry->position[i] =
            (tyto_point){table_value(&table, i, column[0]), table_value(&table, i, column[1]),
                         column[2] >= 0 ? table_value(&table, i, column[2]) : 0};
    }
    *unit = table.heading ? unit_of(table.heading[column[0]]) : TYTO_UNIT_AUTO;
    return TYTO_OK;
}

tyto_status read_calibration(tyto_context *context, struct arena *arena, const char *path,
                             struct calibration *calibration) {
    static const struct xml_kind kind = {"channel", 1, {"factor"}};
    struct number_table table;
    TRY(read_either(context, arena, path, &kind, &table));
    if (table.rows == 1 && !transpose(arena, &table)) {
        return NO_MEMORY(context);
    }
    int column = table_find(&table, "factor");
    if (column < 0) {
        column = table.columns == 2 && table_column_counts(&table, 0);
        if (column != table.columns - 1) {
            return BAD_INPUT(context,
                             "%s has %d columns of numbers; head the right one \"factor\", and "
                             "quote numbers that have a decimal comma",
                             path, table.columns);
        }
    }
    if (table.rows > 3 && table_column_counts(&table, column)) {
        return BAD_INPUT(context, "%s has the channels' numbers, but no factors", path);
    }
    *calibration = (struct calibration){table.rows, NEW(arena, double, table.rows)};
    if (!calibration->factor) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < table.rows; i++) {
        calibration->factor[i] = table_value(&table, i, column);
        if (calibration->factor[i] == 0) {
            return BAD_INPUT(context, "%s: the factor of channel %d is zero", path, i);
        }
    }
    return TYTO_OK;
}
