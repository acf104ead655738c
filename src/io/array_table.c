#include "io/array_table.h"

#include "io/file.h"
#include "io/file_kind.h"
#include "io/headings.h"
#include "io/odas.h"
#include "io/table.h"

#ifndef TYTO_SMALL
#endif

#include <ctype.h>
#include <string.h>

/* A geometry or a calibration has at most this many bytes, far more than the largest array needs.
 */
enum { FILE_LIMIT = 1 << 20 };

tyto_status transpose_table(tyto_context *context, struct arena *arena,
                            struct number_table *table) {
    double *value = NEW(arena, double, table->rows * table->columns);
    for (int i = 0; value && i < table->rows * table->columns; i++) {
        value[i] = table_value(table, i % table->rows, i / table->rows);
    }
    *table = (struct number_table){.rows = table->columns, .columns = table->rows, .value = value};
    return value ? TYTO_OK : NO_MEMORY(context);
}

/* Blanks out the remark in a line such as "0.1 0.2 # mic 3", whose number is no coordinate. */
static void erase_remarks(char *text) {
    while (*text != '\0') {
        char *end = text + strcspn(text, "\r\n"), *mark = text + strspn(text, " \t");
        bool is_data =
            isdigit((unsigned char)*mark) || *mark == '-' || *mark == '+' || *mark == '.';
        mark += strcspn(mark, "#%\"\r\n");
        if (is_data && mark < end && *mark != '"' && isblank((unsigned char)mark[-1]) &&
            (mark[1] == ' ' || islower((unsigned char)mark[1]))) {
            memset(mark, ' ', end - mark);
        }
        text = end + strspn(end, "\r\n");
    }
}

static tyto_status parse_rows(tyto_context *context, struct arena *arena, const char *path,
                              const char *text, struct number_table *table) {
    char *plain = arena_format(arena, "%s", text);
    if (!plain) {
        return NO_MEMORY(context);
    }
    erase_remarks(plain);
    TRY(parse_number_table(context, arena, path, plain, table));
    return table->rows > 0 ? order_by_channel(context, arena, path, table)
                           : BAD_INPUT(context, "%s holds no numbers", path);
}

/* A table's header may begin with a bracket too, as in "[mm] x". */
static bool is_json(const char *start) {
    char next = start[start[0] ? 1 + strspn(start + 1, " \t\r\n") : 0];
    return start[0] == '{' || (start[0] == '[' && !isalpha((unsigned char)next));
}

tyto_status read_array_table(tyto_context *context, struct arena *arena, const char *path,
                             const struct xml_kind *kind, struct array_table *read) {
    *read = (struct array_table){0};
    bool is_geometry = kind->count > 1;
    if (has_extension(path, "xml")) {
        return parse_xml(context, arena, path, kind, &read->table);
    }
    struct file_kind file = kind_of_file(path);
    if (file.family == FILE_NUMPY || file.family == FILE_ZIP || file.family == FILE_MATLAB ||
        file.family == FILE_MATLAB_HDF5) {
#ifdef TYTO_SMALL
        return BAD_INPUT(context, "%s is %s, which the small build does not read; give it as CSV",
                         path, file.name);
#else
        return read_small_table(context, arena, path, file.family, is_geometry, &read->table);
#endif
    }
    const char *text = NULL;
    TRY(read_text(context, arena, path, FILE_LIMIT, &text));
    const char *start = text + strspn(text, " \t\r\n");
    if (*start == '<') {
        return parse_xml(context, arena, path, kind, &read->table);
    }
    if (is_geometry && (is_odas(text) || (has_extension(path, "cfg") && strchr(text, '{')))) {
        return parse_odas(context, arena, path, text, &read->table, &read->stream_channels,
                          &read->first_channel);
    }
    if (is_json(start) || has_extension(path, "json")) {
        TRY(json_as_table(context, arena, path, text, is_geometry, &text));
    }
    return parse_rows(context, arena, path, text, &read->table);
}
