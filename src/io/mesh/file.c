#include "io/mesh/file.h"

#include "io/file.h"
#include "io/headings.h"
#include "io/mesh/ply.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define FILE_LIMIT ((size_t)400 << 20) /* The text of the largest STL mesh stays below this. */
#define TABLE_LIMIT ((size_t)64 << 20)
enum { STL_HEADER = 84, STL_FACE = 50 }; /* These are the bytes of the binary form. */

static const char *next_line(const char *at) {
    at += strcspn(at, "\r\n");
    return at + strspn(at, " \t\r\n");
}

static const char *first_line(const struct mesh_builder *builder) {
    const char *at = builder->bytes + (strncmp(builder->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    return at + strspn(at, " \t\r\n");
}

/* Moves past the word if the text begins with it. */
static bool take_word(const char **at, const char *word) {
    size_t length = strlen(word);
    if (strncasecmp(*at, word, length) != 0 || !isspace((unsigned char)(*at)[length])) {
        return false;
    }
    *at += length;
    return true;
}

static bool take_number(const char **at, double *value) {
    *at += strspn(*at, " \t");
    return !isspace((unsigned char)**at) && scan_number(at, value);
}

static tyto_status take_vertex(struct mesh_builder *builder, const char *at) {
    tyto_point vertex;
    if (!take_number(&at, &vertex.x) || !take_number(&at, &vertex.y) ||
        !take_number(&at, &vertex.z) || *at == ',') {
        return refuse_line(builder, at, "a vertex of three numbers with decimal points");
    }
    return add_vertex(builder, vertex);
}

static tyto_status parse_text_stl(struct mesh_builder *builder) {
    size_t last_lines = builder->size < 1000 ? 0 : builder->size - 1000;
    if (!strcasestr(builder->bytes + last_lines, "endsolid")) {
        return BAD_INPUT(builder->context, "%s is cut short: it does not end with endsolid",
                         builder->path);
    }
    for (const char *at = first_line(builder); *at; at = next_line(at)) {
        if (take_word(&at, "vertex")) {
            TRY(take_vertex(builder, at));
            TRY(add_corner(builder, count_vertices(builder) - 1));
        } else if (take_word(&at, "facet")) {
            begin_polygon(builder);
        }
    }
    return TYTO_OK;
}

/* A binary file may begin with "solid" too, but has a zero in its count of faces. */
static tyto_status parse_stl(struct mesh_builder *builder) {
    if (strlen(builder->bytes) == builder->size &&
        strncasecmp(first_line(builder), "solid", 5) == 0) {
        return parse_text_stl(builder);
    }
    uint32_t faces = 0;
    if (builder->size >= STL_HEADER) {
        memcpy(&faces, builder->bytes + STL_HEADER - sizeof faces, sizeof faces);
    }
    if (builder->size < STL_HEADER + (size_t)faces * STL_FACE) {
        return BAD_INPUT(
            builder->context,
            "%s is cut short, or is no STL file: it states %u faces, but has %zu bytes",
            builder->path, faces, builder->size);
    }
    for (size_t i = 0; i < faces; i++) {
        float vectors[4][3]; /* The first is the normal. */
        memcpy(vectors, builder->bytes + STL_HEADER + i * STL_FACE, sizeof vectors);
        begin_polygon(builder);
        for (int k = 1; k <= 3; k++) {
            TRY(add_vertex(builder, (tyto_point){vectors[k][0], vectors[k][1], vectors[k][2]}));
            TRY(add_corner(builder, count_vertices(builder) - 1));
        }
    }
    return TYTO_OK;
}

/* A corner is "7", "7/2/5" or, counted back from the last vertex, "-1". */
static tyto_status take_polygon(struct mesh_builder *builder, const char **at) {
    begin_polygon(builder);
    for (;;) {
        double number = 0;
        if (take_number(at, &number)) {
            TRY(add_corner(builder, number < 0 ? count_vertices(builder) + number : number - 1));
            *at += strcspn(*at, " \t\r\n");
        } else if (**at == '\\') {
            *at = next_line(*at);
        } else {
            return builder->corners >= 3
                       ? TYTO_OK
                       : refuse_line(builder, *at, "a face of at least three vertices");
        }
    }
}

static tyto_status parse_obj(struct mesh_builder *builder) {
    for (const char *at = first_line(builder); *at; at = next_line(at)) {
        if (take_word(&at, "v")) {
            TRY(take_vertex(builder, at));
        } else if (take_word(&at, "f")) {
            TRY(take_polygon(builder, &at));
        }
    }
    return TYTO_OK;
}

static tyto_status parse_table(struct mesh_builder *builder, struct arena *arena, double *metres) {
    const char *text = NULL, *path = builder->path;
    struct number_table table;
    TRY(read_text(builder->context, arena, path, TABLE_LIMIT, &text));
    TRY(parse_number_table(builder->context, arena, path, text, &table));
    TRY(refuse_units_in_cells(builder->context, path, &table, WORDS("x", "y", "z")));
    int first = table.columns == 4 && table_column_counts(&table, 0), column[3];
    double factor[3] = {1, 1, 1};
    for (int axis = 0; axis < 3 && table.rows > 0; axis++) {
        column[axis] = table_find(&table, WORDS("x", "y", "z")[axis]);
        if (table_find(&table, "x") < 0 && table.columns == first + 3) {
            column[axis] = first + axis;
        }
        if (column[axis] < 0) {
            return BAD_INPUT(builder->context,
                             "%s is no STL, OBJ or PLY mesh, and no table of points: that has just "
                             "three columns of numbers, or three that are headed x, y and z",
                             path);
        }
        const char *unit = table.heading ? length_unit_in(table.heading[column[axis]]) : NULL;
        if (unit && *metres == 0) {
            *metres = metres_per(unit);
        }
        if (unit) {
            factor[axis] = metres_per(unit) / *metres;
        }
    }
    for (int row = 0; row < table.rows; row++) {
        TRY(add_vertex(builder, (tyto_point){factor[0] * table_value(&table, row, column[0]),
                                             factor[1] * table_value(&table, row, column[1]),
                                             factor[2] * table_value(&table, row, column[2])}));
    }
    return TYTO_OK;
}

static tyto_status parse_mesh(struct mesh_builder *builder, struct arena *arena, double *metres) {
    char *bytes = NULL;
    TRY(read_file(builder->context, arena, builder->path, FILE_LIMIT, &bytes, &builder->size));
    builder->bytes = bytes;
    const char *start = first_line(builder);
    if (take_word(&start, "ply")) {
        return parse_ply(builder, start);
    }
    if (has_extension(builder->path, "stl") || take_word(&start, "solid")) {
        return parse_stl(builder);
    }
    if (strlen(bytes) != builder->size || has_extension(builder->path, "ply")) {
        return BAD_INPUT(builder->context,
                         "%s is no STL, OBJ or PLY mesh, and no table of points in UTF-8",
                         builder->path);
    }
    if (has_extension(builder->path, "obj") || take_word(&start, "v") || strstr(bytes, "\nv ")) {
        return parse_obj(builder);
    }
    return parse_table(builder, arena, metres);
}

tyto_status read_mesh(tyto_context *context, struct arena *arena, const char *path,
                      struct mesh *mesh, double *metres) {
    struct arena scratch = {0};
    struct mesh_builder builder = {.context = context, .path = path};
    *metres = 0;
    tyto_status status = parse_mesh(&builder, &scratch, metres);
    arena_release(&scratch);
    if (status == TYTO_OK) {
        status = finish_mesh(&builder, arena, mesh);
    }
    text_release(&builder.vertices);
    text_release(&builder.triangles);
    return status;
}
