/* The safetensors format, for matrices of single or half precision. */
#ifndef TYTO_IO_SAFETENSORS_H
#define TYTO_IO_SAFETENSORS_H

#include "base/context.h"
#include "io/json.h"

struct safetensors {
    const char *path; /* for errors */
    json_t *header;
    const char *data;
    size_t size;
};

/* The bytes must outlive the result. */
tyto_status safetensors_parse(tyto_context *context, struct arena *arena, const char *path,
                              const char *bytes, size_t size, struct safetensors *file);
tyto_status safetensors_open(tyto_context *context, struct arena *arena, const char *path,
                             struct safetensors *file);

/* NULL if the metadata has no such text. */
const char *safetensors_note(const struct safetensors *file, const char *key);

/* Fails unless the tensor has this shape and only finite values. */
tyto_status safetensors_read(tyto_context *context, const struct safetensors *file,
                             const char *name, int rows, int columns, float *values);

struct named_matrix {
    const char *name;
    int rows, columns;
    const float *values;
};

/* Appends a whole file. Takes over `notes`, an object of strings. */
void safetensors_print(struct text *bytes, json_t *notes, const struct named_matrix *matrices,
                       int count, bool half);

#endif
