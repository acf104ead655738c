/* Digests that tell whether bytes have changed. They are no defence against forgery. */
#ifndef TYTO_OUTPUT_FOLDER_DIGEST_H
#define TYTO_OUTPUT_FOLDER_DIGEST_H

#include "base/common.h"
#include "tyto/input.h"

/* The digest of what `earlier` stands for and then these bytes. 0 stands for nothing. */
uint64_t digest_bytes(uint64_t earlier, const void *bytes, size_t size);
/* NULL counts as empty. */
uint64_t digest_text(uint64_t earlier, const char *text);
/* False unless the path is a plain file, not a link, and can be read. */
bool digest_file(const char *path, uint64_t *digest);

/* The origin of results: a file's true path, or the values in memory. A stream never comes again,
 * so it gets a new origin each time. */
uint64_t digest_input(uint64_t earlier, const tyto_input *input);

#endif
