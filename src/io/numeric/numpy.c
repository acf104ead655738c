#include "io/file.h"
#include "io/numeric/formats.h"

#include <ctype.h>
#include <limits.h>
#include <minizip/unzip.h>
#include <stdlib.h>
#include <string.h>

/* The header of an array of numbers fits this many bytes. */
enum { LONGEST_HEADER = 4096 };
/* A shape has at most this many axes, as in NumPy 1. */
enum { MOST_AXES = 32 };

/* Gives what follows a key of the header, which is a dictionary in Python's notation. */
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

/* Plain numbers are described as in <f8: the byte order, the kind, and the size. */
static void parse_type(const char *text, struct variable *variable) {
    bool is_plain = text[0] != '\0' && strchr("<>|=", text[0]) && text[1] != '\0';
    char kind = is_plain ? text[1] : '\0';
    long bytes = is_plain ? strtol(text + 2, NULL, 10) : 0;
    bool is_integer = (kind == 'i' || kind == 'u') && (bytes == 1 || bytes == 2);
    if (is_integer || ((kind == 'i' || kind == 'u' || kind == 'f') && (bytes == 4 || bytes == 8))) {
        variable->type = (struct number_type){.kind = kind == 'f'   ? NUMBER_FLOAT
                                                      : kind == 'i' ? NUMBER_SIGNED
                                                                    : NUMBER_UNSIGNED,
                                              .bytes = (int)bytes,
                                              .big_endian = text[0] == '>'};
    } else if (kind == 'c') {
        variable->flaw = "is complex";
    } else if (kind == 'O') {
        variable->flaw = "holds pickled objects; save its arrays with numpy.savez";
    } else {
        variable->flaw = "holds neither integers nor floats of 32 or 64 bits";
    }
}

static bool parse_shape(const char *text, struct variable *variable) {
    uint64_t axes[MOST_AXES] = {0};
    int rank = 0;
    if (*text != '(') {
        return false;
    }
    /* Python 2 wrote an L after each number. */
    for (text++; isdigit((unsigned char)*text) && rank < MOST_AXES; text += strspn(text, "L, ")) {
        char *end = NULL;
        axes[rank++] = strtoull(text, &end, 10);
        text = end;
    }
    for (int i = 0; variable->by_columns && i < rank / 2; i++) {
        uint64_t first = axes[i];
        axes[i] = axes[rank - 1 - i];
        axes[rank - 1 - i] = first;
    }
    set_shape(variable, axes, rank);
    return *text == ')';
}

/* `head` has the first bytes of an array of `size` bytes. Gives where its numbers begin. */
static int64_t parse_header(const unsigned char head[LONGEST_HEADER], int64_t size,
                            struct variable *variable) {
    enum { VERSION_AT = 6, LENGTH_AT = 8 };
    struct number_type length = {.kind = NUMBER_UNSIGNED, .bytes = head[VERSION_AT] == 1 ? 2 : 4};
    int64_t start = LENGTH_AT + length.bytes,
            end = start + (int64_t)unpack_number(head + LENGTH_AT, length);
    char header[LONGEST_HEADER] = "";
    if (end > LONGEST_HEADER) {
        variable->flaw = "has a header beyond the limit of 4096 bytes";
        return 0;
    }
    memcpy(header, head + start, end - start);
    variable->by_columns = value_of(header, "fortran_order")[0] == 'T';
    parse_type(value_of(header, "descr"), variable);
    if (memcmp(head, "\x93NUMPY", VERSION_AT) != 0 ||
        !parse_shape(value_of(header, "shape"), variable)) {
        variable->flaw = "has a damaged header";
    }
    if (!variable->flaw &&
        end + variable->size[0] * variable->size[1] * variable->type.bytes > size) {
        variable->flaw = "is cut short";
    }
    return end;
}

static struct packed_numbers describe(const struct variable_list *list,
                                      const unsigned char head[LONGEST_HEADER], int64_t size,
                                      struct variable *variable) {
    int64_t offset = parse_header(head, size, variable);
    return (struct packed_numbers){.context = list->context,
                                   .path = list->path,
                                   .type = variable->type,
                                   .columns = variable->size[1],
                                   .offset = offset};
}

tyto_status list_npy(struct variable_list *list) {
    struct byte_source *file = NEW(list->arena, struct byte_source, 1);
    if (!file) {
        return NO_MEMORY(list->context);
    }
    TRY(source_open(list->context, list->arena, list->path, file));
    unsigned char head[LONGEST_HEADER] = {0};
    source_read(file, 0, head, sizeof head);
    struct variable variable = {.name = "its array", .read = read_packed};
    struct packed_numbers packed = describe(list, head, file->size, &variable);
    if (variable.flaw) {
        return BAD_INPUT(list->context, "%s %s", list->path, variable.flaw);
    }
    packed.file = file;
    variable.source = COPY(list->arena, &packed, 1);
    return add_variable(list, &variable);
}

/* An array of an archive. It is unpacked when it is first read. */
struct member {
    struct arena *arena;
    unzFile archive;
    unz64_file_pos place;
    uint64_t size;
    struct packed_numbers packed;
};

static void close_archive(void *archive) {
    unzClose(archive);
}

static tyto_status refuse_damaged(tyto_context *context, const char *path) {
    return BAD_INPUT(context, "%s is an archive that is cut short or damaged", path);
}

/* Once all of a member has been read, closing it tests its checksum. */
static bool unpack(unzFile archive, unsigned char *bytes, uint64_t size) {
    enum { PIECE = 1 << 24 };
    if (unzOpenCurrentFile(archive) != UNZ_OK) {
        return false;
    }
    uint64_t done = 0;
    for (int got = 1; done < size && got > 0; done += max_int(got, 0)) {
        got = unzReadCurrentFile(archive, bytes + done, size - done < PIECE ? size - done : PIECE);
    }
    return unzCloseCurrentFile(archive) == UNZ_OK && done == size;
}

static tyto_status read_member(void *source, const struct box *box, double *values) {
    struct member *member = source;
    if (!member->packed.bytes) {
        unsigned char *bytes = NEW(member->arena, unsigned char, member->size);
        if (!bytes) {
            return NO_MEMORY(member->packed.context);
        }
        if (unzGoToFilePos64(member->archive, &member->place) != UNZ_OK ||
            !unpack(member->archive, bytes, member->size)) {
            return refuse_damaged(member->packed.context, member->packed.path);
        }
        member->packed.bytes = bytes;
    }
    return read_packed(&member->packed, box, values);
}

static tyto_status add_member(struct variable_list *list, unzFile archive) {
    enum { BEST_COMPRESSION = 1100 }; /* deflate cannot pass 1032 */
    char name[NAME_MAX + 1] = "";
    unz_file_info64 info;
    struct member member = {.arena = list->arena, .archive = archive};
    if (unzGetCurrentFileInfo64(archive, &info, name, NAME_MAX, NULL, 0, NULL, 0) != UNZ_OK ||
        unzGetFilePos64(archive, &member.place) != UNZ_OK) {
        return refuse_damaged(list->context, list->path);
    }
    if (!has_extension(name, "npy")) {
        return TYTO_OK;
    }
    unsigned char head[LONGEST_HEADER] = {0};
    member.size = info.uncompressed_size;
    if (member.size / BEST_COMPRESSION > info.compressed_size ||
        !unpack(archive, head, member.size < sizeof head ? member.size : sizeof head)) {
        return refuse_damaged(list->context, list->path);
    }
    struct variable variable = {
        .name = arena_format(list->arena, "%.*s", (int)(strlen(name) - strlen(".npy")), name),
        .read = read_member};
    member.packed = describe(list, head, (int64_t)member.size, &variable);
    if (1e-9 * (double)member.size > LARGEST_HELD_GB) {
        variable.flaw = "is larger than the limit of 4 GB; save it alone with numpy.save";
    }
    variable.source = COPY(list->arena, &member, 1);
    return add_variable(list, &variable);
}

tyto_status list_npz(struct variable_list *list) {
    unzFile archive = unzOpen64(list->path);
    if (!archive) {
        return refuse_damaged(list->context, list->path);
    }
    if (!arena_own(list->arena, close_archive, archive)) {
        return NO_MEMORY(list->context);
    }
    list->separator = '/';
    for (int more = unzGoToFirstFile(archive); more == UNZ_OK; more = unzGoToNextFile(archive)) {
        TRY(add_member(list, archive));
    }
    if (list->count == 0) {
        return BAD_INPUT(list->context,
                         "%s is a ZIP archive without NumPy arrays; unpack it or, if it is a "
                         "workbook, save it as CSV in UTF-8",
                         list->path);
    }
    return TYTO_OK;
}
