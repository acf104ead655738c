#include "io/mesh/ply.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ELEMENTS = 16, MOST_PROPERTIES = 256, WORD = 32, LINE = 160 };

struct type {
    const char *name, *sized_name;
    int bytes;
    bool is_signed, is_real;
};

static const struct type types[] = {
    {"char", "int8", 1, true, false},    {"uchar", "uint8", 1, false, false},
    {"short", "int16", 2, true, false},  {"ushort", "uint16", 2, false, false},
    {"int", "int32", 4, true, false},    {"uint", "uint32", 4, false, false},
    {"float", "float32", 4, true, true}, {"double", "float64", 8, true, true}};

enum meaning { MEANS_X, MEANS_Y, MEANS_Z, MEANS_CORNERS, MEANS_NOTHING };

struct property {
    struct type type, count_type; /* The latter has no bytes unless it is a list. */
    enum meaning meaning;
};

struct element {
    double count;
    bool is_vertex, is_face;
    int first, end; /* These are its properties. */
};

struct ply {
    struct mesh_builder *builder;
    const char *at;
    bool is_text, is_big_endian;
    int elements, properties;
    struct element element[MOST_ELEMENTS];
    struct property property[MOST_PROPERTIES];
};

static const struct type *type_named(const char *name) {
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(name, types[i].name) == 0 || strcmp(name, types[i].sized_name) == 0) {
            return &types[i];
        }
    }
    return NULL;
}

static bool add_property(struct ply *ply, char word[][WORD]) {
    if (ply->elements == 0 || ply->properties == MOST_PROPERTIES) {
        return false;
    }
    struct element *element = &ply->element[ply->elements - 1];
    bool is_list = strcmp(word[1], "list") == 0;
    const char *name = word[is_list ? 4 : 2];
    const struct type *type = type_named(word[is_list ? 3 : 1]), *count_type = type_named(word[2]);
    if (!type || (is_list && !count_type)) {
        return false;
    }
    struct property property = {.type = *type, .meaning = MEANS_NOTHING};
    if (is_list) {
        property.count_type = *count_type;
    }
    if (element->is_vertex && !is_list && strlen(name) == 1 && strchr("xyz", name[0])) {
        property.meaning = MEANS_X + (name[0] - 'x');
    } else if (element->is_face && is_list && strncmp(name, "vertex_ind", 10) == 0) {
        property.meaning = MEANS_CORNERS;
    }
    ply->property[ply->properties++] = property;
    element->end = ply->properties;
    return true;
}

static bool add_element(struct ply *ply, char word[][WORD]) {
    struct element element = {.is_vertex = strcmp(word[1], "vertex") == 0,
                              .is_face = strcmp(word[1], "face") == 0,
                              .first = ply->properties,
                              .end = ply->properties};
    if (ply->elements == MOST_ELEMENTS || !parse_number(word[2], &element.count)) {
        return false;
    }
    ply->element[ply->elements++] = element;
    return true;
}

static tyto_status parse_header(struct ply *ply) {
    for (;;) {
        const char *start = ply->at;
        size_t length = strcspn(start, "\n");
        char line[LINE], word[5][WORD] = {{0}};
        format_into(line, sizeof line, "%.*s", (int)(length < LINE ? length : LINE), start);
        (void)sscanf(line, "%31s %31s %31s %31s %31s", word[0], word[1], word[2], word[3], word[4]);
        ply->at += length + (start[length] == '\n');
        if (strcmp(word[0], "end_header") == 0) {
            return TYTO_OK;
        }
        if (strcmp(word[0], "format") == 0) {
            ply->is_text = strcmp(word[1], "ascii") == 0;
            ply->is_big_endian = strcmp(word[1], "binary_big_endian") == 0;
        }
        if (start[length] == '\0' || (strcmp(word[0], "element") == 0 && !add_element(ply, word)) ||
            (strcmp(word[0], "property") == 0 && !add_property(ply, word))) {
            return refuse_line(ply->builder, start, "a line of a PLY header");
        }
    }
}

static double decode(const struct type *type, uint64_t bits) {
    if (!type->is_real) {
        uint64_t sign = type->is_signed ? (uint64_t)1 << (8 * type->bytes - 1) : 0;
        return (double)(bits ^ sign) - (double)sign;
    }
    union {
        uint32_t narrow;
        uint64_t wide;
        float single;
        double twice;
    } value;
    if (type->bytes == sizeof(float)) {
        value.narrow = (uint32_t)bits;
        return value.single;
    }
    value.wide = bits;
    return value.twice;
}

static tyto_status take_value(struct ply *ply, const struct type *type, double *value) {
    const struct mesh_builder *builder = ply->builder;
    if (ply->is_text) {
        ply->at += strspn(ply->at, " \t\r\n");
    }
    if (builder->bytes + builder->size - ply->at < (ply->is_text ? 1 : type->bytes)) {
        return BAD_INPUT(builder->context, "%s is cut short: it holds less than its header states",
                         builder->path);
    }
    if (ply->is_text) {
        return scan_number(&ply->at, value)
                   ? TYTO_OK
                   : refuse_line(builder, ply->at, "a number with a decimal point");
    }
    uint64_t bits = 0;
    for (int i = 0; i < type->bytes; i++) {
        bits = bits << 8 | (uint8_t)ply->at[ply->is_big_endian ? i : type->bytes - 1 - i];
    }
    ply->at += type->bytes;
    *value = decode(type, bits);
    return TYTO_OK;
}

static tyto_status take_item(struct ply *ply, const struct element *element) {
    double value[MEANS_NOTHING + 1] = {NAN, NAN, NAN};
    for (int i = element->first; i < element->end; i++) {
        const struct property *property = &ply->property[i];
        double count = 1;
        if (property->count_type.bytes > 0) {
            TRY(take_value(ply, &property->count_type, &count));
        }
        begin_polygon(ply->builder);
        for (int64_t k = 0; (double)k < count; k++) {
            TRY(take_value(ply, &property->type, &value[property->meaning]));
            if (property->meaning == MEANS_CORNERS) {
                TRY(add_corner(ply->builder, value[MEANS_CORNERS]));
            }
        }
    }
    return element->is_vertex
               ? add_vertex(ply->builder,
                            (tyto_point){value[MEANS_X], value[MEANS_Y], value[MEANS_Z]})
               : TYTO_OK;
}

tyto_status parse_ply(struct mesh_builder *builder, const char *start) {
    struct ply ply = {.builder = builder, .at = start};
    TRY(parse_header(&ply));
    for (const struct element *element = ply.element; element < ply.element + ply.elements;
         element++) {
        for (int64_t i = 0; (double)i < element->count && element->first < element->end; i++) {
            TRY(take_item(&ply, element));
        }
    }
    return TYTO_OK;
}

static void print_columns(struct text *file, const struct ply_column *columns, int count,
                          int face) {
    for (int i = 0; i < count; i++) {
        text_append(file, &columns[i].value[face], sizeof(float));
    }
}

void print_ply(struct text *file, const struct mesh *mesh, const char *comment,
               const uint8_t (*colours)[3], const struct ply_column *columns, int column_count) {
    int corners = mesh->is_cloud ? 1 : 3;
    text_print(file,
               "ply\nformat binary_little_endian 1.0\ncomment %s\nelement vertex %d\n"
               "property float x\nproperty float y\nproperty float z\n"
               "property uchar red\nproperty uchar green\nproperty uchar blue\n",
               comment, corners * mesh->count);
    if (!mesh->is_cloud) {
        text_print(file, "element face %d\nproperty list uchar int vertex_indices\n", mesh->count);
    }
    for (int i = 0; i < column_count; i++) {
        text_print(file, "property float %s\n", columns[i].name);
    }
    text_print(file, "end_header\n");
    for (int i = 0; i < corners * mesh->count; i++) {
        tyto_point at = mesh->face[i / corners].corner[i % corners];
        text_append(file, (float[]){(float)at.x, (float)at.y, (float)at.z}, sizeof(float[3]));
        text_append(file, colours[i / corners], sizeof *colours);
        print_columns(file, columns, mesh->is_cloud ? column_count : 0, i);
    }
    for (int32_t i = 0; i < mesh->count && !mesh->is_cloud; i++) {
        text_append(file, &(uint8_t){3}, 1);
        text_append(file, (int32_t[]){3 * i, 3 * i + 1, 3 * i + 2}, sizeof(int32_t[3]));
        print_columns(file, columns, column_count, i);
    }
}
