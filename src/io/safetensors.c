#include "io/safetensors.h"

#include "io/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are copied as they lie");

/* A model's file has at most this many bytes, since it is read whole. */
#define LARGEST_FILE ((size_t)2 << 30)
/* This is the largest finite number in half precision. */
#define LARGEST_HALF 65504.0F
/* The JSON header has at most this many bytes. */
enum { LARGEST_HEADER = 16 << 20 };
/* Values are converted to half precision this many at a time. */
enum { HALVES_AT_ONCE = 1024 };

/* Scaling by 2^112 lines the two formats' exponents up, subnormal values included. */
static float from_half(uint16_t half) {
    uint32_t bits = (uint32_t)(half & 0x7fff) << 13;
    float value;
    memcpy(&value, &bits, sizeof value);
    value *= 0x1p112F;
    return value > LARGEST_HALF ? NAN : half & 0x8000 ? -value : value;
}

static uint16_t to_half(float value) {
    float scaled = fminf(fabsf(value), LARGEST_HALF) * 0x1p-112F;
    uint32_t bits;
    memcpy(&bits, &scaled, sizeof bits);
    return (uint16_t)((bits + 0xfff + (bits >> 13 & 1)) >> 13 | (value < 0 ? 0x8000 : 0));
}

tyto_status safetensors_parse(tyto_context *context, struct arena *arena, const char *path,
                              const char *bytes, size_t size, struct safetensors *file) {
    uint64_t length = UINT64_MAX;
    if (size > sizeof length) {
        memcpy(&length, bytes, sizeof length);
    }
    if (length > LARGEST_HEADER) {
        return BAD_INPUT(context, "%s is not a safetensors file", path);
    }
    if (length > size - sizeof length) {
        return BAD_INPUT(context, "%s is cut short, within its header", path);
    }
    *file = (struct safetensors){
        .path = path,
        .header = json_owned(arena, json_loadb(bytes + sizeof length, length, 0, NULL)),
        .data = bytes + sizeof length + length,
        .size = size - sizeof length - length};
    return json_is_object(file->header)
               ? TYTO_OK
               : BAD_INPUT(context, "%s is damaged: its header is not valid JSON", path);
}

tyto_status safetensors_open(tyto_context *context, struct arena *arena, const char *path,
                             struct safetensors *file) {
    char *bytes = NULL;
    size_t size = 0;
    TRY(read_file(context, arena, path, LARGEST_FILE, &bytes, &size));
    return safetensors_parse(context, arena, path, bytes, size, file);
}

const char *safetensors_note(const struct safetensors *file, const char *key) {
    return json_string_value(json_object_get(json_object_get(file->header, "__metadata__"), key));
}

tyto_status safetensors_read(tyto_context *context, const struct safetensors *file,
                             const char *name, int rows, int columns, float *values) {
    json_t *entry = json_object_get(file->header, name);
    const char *type = NULL;
    json_int_t shape[2], start = 0, end = 0;
    if (!entry) {
        return BAD_INPUT(context, "%s lacks the tensor %s", file->path, name);
    }
    if (json_unpack(entry, "{s:s, s:[II!], s:[II!]}", "dtype", &type, "shape", &shape[0], &shape[1],
                    "data_offsets", &start, &end) != 0 ||
        shape[0] != rows || shape[1] != columns) {
        return BAD_INPUT(context, "%s: the tensor %s should be %d by %d", file->path, name, rows,
                         columns);
    }
    size_t count = (size_t)rows * columns, width = strcmp(type, "F16") == 0 ? 2 : sizeof(float);
    if (width != 2 && strcmp(type, "F32") != 0) {
        return BAD_INPUT(context, "%s: the tensor %s is neither F16 nor F32", file->path, name);
    }
    if (start < 0 || end < start || (size_t)(end - start) != count * width ||
        (size_t)end > file->size) {
        return BAD_INPUT(context, "%s is cut short or damaged at the tensor %s", file->path, name);
    }
    for (size_t i = 0; i < count; i++) {
        uint16_t half = 0;
        memcpy(width == 2 ? (void *)&half : &values[i], file->data + start + i * width, width);
        if (width == 2) {
            values[i] = from_half(half);
        }
        if (!isfinite(values[i])) {
            return BAD_INPUT(context, "%s is damaged: the tensor %s is not finite", file->path,
                             name);
        }
    }
    return TYTO_OK;
}

static void append_halves(struct text *bytes, const float *values, size_t count) {
    uint16_t halves[HALVES_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        size_t place = i % HALVES_AT_ONCE;
        halves[place] = to_half(values[i]);
        if (place == HALVES_AT_ONCE - 1 || i == count - 1) {
            text_append(bytes, halves, (place + 1) * sizeof *halves);
        }
    }
}

void safetensors_print(struct text *bytes, json_t *notes, const struct named_matrix *matrices,
                       int count, bool half) {
    json_t *header = json_with(json_object(), "__metadata__", notes);
    json_int_t end = 0;
    for (const struct named_matrix *m = matrices; m < matrices + count; m++) {
        json_int_t start = end;
        end += (json_int_t)m->rows * m->columns * (half ? 2 : 4);
        header = json_with(header, m->name,
                           json_pack("{s:s, s:[ii], s:[II]}", "dtype", half ? "F16" : "F32",
                                     "shape", m->rows, m->columns, "data_offsets", start, end));
    }
    char *printed = json_dumps(header, JSON_COMPACT);
    json_decref(header);
    if (!printed) {
        bytes->failed = true;
        return;
    }
    uint64_t length = (strlen(printed) + 7) / 8 * 8;
    text_append(bytes, &length, sizeof length);
    text_print(bytes, "%-*s", (int)length, printed);
    free(printed);
    for (const struct named_matrix *m = matrices; m < matrices + count; m++) {
        size_t size = (size_t)m->rows * m->columns;
        if (half) {
            append_halves(bytes, m->values, size);
        } else {
            text_append(bytes, m->values, size * sizeof(float));
        }
    }
}
