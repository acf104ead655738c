/* Reading whole files. */
#ifndef TYTO_IO_FILE_H
#define TYTO_IO_FILE_H

#include "base/arena.h"
#include "base/context.h"
#include "base/text.h"

/* Fails with the system's reason unless the path can be read. */
tyto_status check_readable(tyto_context *context, const char *path, bool *is_folder);

/* The bytes get a terminator, which `size` does not count. */
tyto_status read_file(tyto_context *context, struct arena *arena, const char *path, size_t limit,
                      char **bytes, size_t *size);

bool has_extension(const char *path, const char *extension);

#endif
