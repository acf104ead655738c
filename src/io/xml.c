#include "io/xml.h"

#ifdef TYTO_SMALL

tyto_status parse_xml(tyto_context *context, struct arena *arena, const char *path,
                      const struct xml_kind *kind, struct number_table *table) {
    (void)arena, (void)kind, (void)table;
    return BAD_INPUT(context, "%s is XML, which the small build does not read; give it as CSV",
                     path);
}

#else

#include "io/file.h"

#include <expat.h>
#include <string.h>

/* An XML file has at most this many bytes, far more than the largest array needs. */
enum { FILE_LIMIT = 1 << 20 };

struct reading {
    tyto_context *context;
    const char *path;
    const struct xml_kind *kind;
    struct number_table *table;
    XML_Parser parser;
    tyto_status status;
};

static const char *find_attribute(const char **attributes, const char *name) {
    while (attributes[0] && strcmp(attributes[0], name) != 0) {
        attributes += 2;
    }
    return attributes[0] ? attributes[1] : NULL;
}

static tyto_status read_pos(const struct reading *r, const char **attributes) {
    const struct xml_kind *kind = r->kind;
    struct number_table *table = r->table;
    unsigned long line = XML_GetCurrentLineNumber(r->parser);
    if (table->rows == MAX_CHANNELS) {
        return BAD_INPUT(r->context, "%s has more than %d entries", r->path, MAX_CHANNELS);
    }
    for (int i = 0; i < kind->count; i++) {
        const char *text = find_attribute(attributes, kind->attribute[i]);
        if (!text) {
            bool other_kind = find_attribute(attributes, kind->count == 1 ? "x" : "factor");
            return BAD_INPUT(r->context, "%s, line %lu: %s %d has no %s%s", r->path, line,
                             kind->item, table->rows, kind->attribute[i],
                             !other_kind        ? ""
                             : kind->count == 1 ? "; this is a geometry file"
                                                : "; this is a calibration file");
        }
        if (!parse_number(text, &table->value[table->rows * kind->count + i])) {
            return BAD_INPUT(r->context,
                             "%s, line %lu: the %s of %s %d, \"%.40s\", is not a number", r->path,
                             line, kind->attribute[i], kind->item, table->rows, text);
        }
    }
    table->rows++;
    return TYTO_OK;
}

static void on_element(void *user, const char *name, const char **attributes) {
    struct reading *r = user;
    const char *local = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    if (r->status == TYTO_OK && strcmp(local, "pos") == 0) {
        r->status = read_pos(r, attributes);
    }
}

/* All that is read is ASCII, so any code page may pass as Latin-1. */
static int on_encoding(void *user, const char *name, XML_Encoding *encoding) {
    (void)user, (void)name;
    for (int byte = 0; byte < COUNT_OF(encoding->map); byte++) {
        encoding->map[byte] = byte;
    }
    return XML_STATUS_OK;
}

static void free_parser(void *parser) {
    XML_ParserFree(parser);
}

tyto_status parse_xml(tyto_context *context, struct arena *arena, const char *path,
                      const struct xml_kind *kind, struct number_table *table) {
    char *bytes = NULL;
    size_t size = 0;
    TRY(read_file(context, arena, path, FILE_LIMIT, &bytes, &size));
    *table = (struct number_table){.columns = kind->count};
    table->value = NEW(arena, double, MAX_CHANNELS * kind->count);
    table->heading = COPY(arena, kind->attribute, kind->count);
    struct reading r = {.context = context,
                        .path = path,
                        .kind = kind,
                        .table = table,
                        .parser = XML_ParserCreate(NULL)};
    if (!r.parser || !arena_own(arena, free_parser, r.parser) || arena->failed) {
        return NO_MEMORY(context);
    }
    XML_SetUserData(r.parser, &r);
    XML_SetStartElementHandler(r.parser, on_element);
    XML_SetUnknownEncodingHandler(r.parser, on_encoding, NULL);
    size_t blanks = strspn(bytes, " \t\r\n");
    if (XML_Parse(r.parser, bytes + blanks, (int)(size - blanks), XML_TRUE) != XML_STATUS_OK) {
        return BAD_INPUT(context, "%s, line %lu: invalid XML: %s", path,
                         XML_GetCurrentLineNumber(r.parser),
                         XML_ErrorString(XML_GetErrorCode(r.parser)));
    }
    TRY(r.status);
    return table->rows > 0 ? TYTO_OK : BAD_INPUT(context, "%s has no <pos> elements", path);
}

#endif
