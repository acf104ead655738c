#include "io/numeric/formats.h"

#include <matio.h>
#include <string.h>
#include <zlib.h>

/* Structures within structures are followed to this depth. */
enum { DEEPEST_NESTING = 8 };
/* An array with more axes than this is passed over. */
enum { MOST_AXES = 32 };

/* A variable of the file's top level. matio reads it whole, with all that it holds. */
struct top_variable {
    mat_t *file;
    matvar_t *variable;
    bool is_read;
};

struct matlab_array {
    struct top_variable *top;
    const matvar_t *array;
    struct packed_numbers packed;
    int64_t count;
};

static void close_file(void *file) {
    Mat_Close(file);
}

static void free_variable(void *variable) {
    Mat_VarFree(variable);
}

static tyto_status refuse_damaged(tyto_context *context, const char *path) {
    return BAD_INPUT(context, "%s is a MATLAB file that is cut short or damaged", path);
}

static tyto_status read_array(void *source, const struct box *box, double *values) {
    struct matlab_array *own = source;
    struct top_variable *top = own->top;
    tyto_context *context = own->packed.context;
    if (!top->is_read && Mat_VarReadDataAll(top->file, top->variable) != MATIO_E_NO_ERROR) {
        return refuse_damaged(context, own->packed.path);
    }
    top->is_read = true;
    if (!own->array->data || own->array->nbytes != (size_t)own->count * own->packed.type.bytes) {
        return refuse_damaged(context, own->packed.path);
    }
    own->packed.bytes = own->array->data;
    return read_packed(&own->packed, box, values);
}

static tyto_status add_array(struct variable_list *list, struct top_variable *top,
                             const matvar_t *array, const char *name) {
    enum matio_classes class = array->class_type;
    struct variable variable = {.name = name, .by_columns = true, .read = read_array};
    if (class < MAT_C_DOUBLE || class > MAT_C_UINT64 || array->isLogical) {
        variable.flaw = "is no full array of numbers";
        return add_variable(list, &variable);
    }
    /* The classes of integers are signed and unsigned by turns. */
    variable.type = NATIVE_NUMBER(class <= MAT_C_SINGLE           ? NUMBER_FLOAT
                                  : (class - MAT_C_INT8) % 2 == 0 ? NUMBER_SIGNED
                                                                  : NUMBER_UNSIGNED,
                                  (int)Mat_SizeOfClass(class));
    uint64_t axes[MOST_AXES];
    for (int i = 0; i < array->rank; i++) {
        axes[i] = array->dims[array->rank - 1 - i];
    }
    set_shape(&variable, axes, array->rank);
    int64_t count = variable.flaw ? 0 : variable.size[0] * variable.size[1];
    if (array->isComplex) {
        variable.flaw = "is complex";
    } else if (1e-9 * (double)count * variable.type.bytes > LARGEST_HELD_GB) {
        variable.flaw = "is larger than the limit of 4 GB; save it with -v7.3";
    }
    struct matlab_array own = {.top = top,
                               .array = array,
                               .count = count,
                               .packed = {.context = list->context,
                                          .path = list->path,
                                          .type = variable.type,
                                          .columns = variable.size[1]}};
    variable.source = COPY(list->arena, &own, 1);
    return add_variable(list, &variable);
}

/* Fields and cells are named as MATLAB names them: take.data, take(2).data and takes{2}. */
static tyto_status add_member(struct variable_list *list, struct top_variable *top,
                              matvar_t *member, const char *name, int depth) {
    if (!name) {
        return NO_MEMORY(list->context);
    }
    if (!member || !member->dims || member->rank > MOST_AXES || depth > DEEPEST_NESTING) {
        return TYTO_OK;
    }
    if (member->class_type != MAT_C_STRUCT && member->class_type != MAT_C_CELL) {
        return add_array(list, top, member, name);
    }
    size_t count = member->data ? member->nbytes / sizeof(matvar_t *) : 0;
    size_t fields = Mat_VarGetNumberOfFields(member);
    char *const *field = Mat_VarGetStructFieldnames(member);
    for (size_t i = 0; i < count; i++) {
        const char *inner = NULL;
        if (fields == 0 || !field) {
            inner = arena_format(list->arena, "%s{%zu}", name, i + 1);
        } else if (count == fields) {
            inner = arena_format(list->arena, "%s.%s", name, field[i]);
        } else {
            inner =
                arena_format(list->arena, "%s(%zu).%s", name, i / fields + 1, field[i % fields]);
        }
        TRY(add_member(list, top, ((matvar_t **)member->data)[i], inner, depth + 1));
    }
    return TYTO_OK;
}

/* Unpacks a compressed element to its checksum, and keeps nothing. */
static bool inflates(struct byte_source *file, int64_t at, int64_t end) {
    enum { PIECE = 1 << 15 };
    unsigned char packed[PIECE], unpacked[PIECE];
    z_stream stream = {0};
    int result = inflateInit(&stream);
    while (result == Z_OK) {
        if (stream.avail_in == 0) {
            stream.next_in = packed;
            stream.avail_in = source_read(file, at, packed, end - at < PIECE ? end - at : PIECE);
            at += stream.avail_in;
        }
        stream.next_out = unpacked;
        stream.avail_out = PIECE;
        result = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return result == Z_STREAM_END;
}

/* matio notices neither the end of a file nor a wrong checksum, and makes up the values. Each
 * element of version 5 begins with its type and its length. */
static tyto_status check_whole(const struct variable_list *list) {
    enum { HEADER_BYTES = 128, TAG_BYTES = 8 };
    struct byte_source *file = NEW(list->arena, struct byte_source, 1);
    if (!file) {
        return NO_MEMORY(list->context);
    }
    TRY(source_open(list->context, list->arena, list->path, file));
    unsigned char tag[TAG_BYTES] = {0};
    source_read(file, HEADER_BYTES - 2, tag, 1);
    struct number_type word = {.kind = NUMBER_UNSIGNED, .bytes = 4, .big_endian = tag[0] == 'M'};
    for (int64_t at = HEADER_BYTES; source_read(file, at, tag, TAG_BYTES) == TAG_BYTES;) {
        int64_t start = at + TAG_BYTES;
        at = start + (int64_t)unpack_number(tag + word.bytes, word);
        if (at > file->size ||
            (unpack_number(tag, word) == MAT_T_COMPRESSED && !inflates(file, start, at))) {
            return refuse_damaged(list->context, list->path);
        }
    }
    return TYTO_OK;
}

tyto_status list_matlab(struct variable_list *list) {
    mat_t *file = Mat_Open(list->path, MAT_ACC_RDONLY);
    if (!file) {
        return refuse_damaged(list->context, list->path);
    }
    if (!arena_own(list->arena, close_file, file)) {
        return NO_MEMORY(list->context);
    }
    if (Mat_GetVersion(file) == MAT_FT_MAT5) {
        TRY(check_whole(list));
    }
    list->separator = '.';
    matvar_t *variable = NULL;
    for (int seen = 0; seen <= MAX_VARIABLES && (variable = Mat_VarReadNextInfo(file)); seen++) {
        struct top_variable *top = NEW(list->arena, struct top_variable, 1);
        if (!arena_own(list->arena, free_variable, variable) || !top) {
            return NO_MEMORY(list->context);
        }
        *top = (struct top_variable){.file = file, .variable = variable};
        /* MATLAB keeps the insides of its objects in an array without a name. */
        if (variable->name && variable->name[0] != '\0') {
            TRY(add_member(list, top, variable, arena_format(list->arena, "%s", variable->name),
                           0));
        }
    }
    return TYTO_OK;
}
