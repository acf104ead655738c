#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char path[] = P_tmpdir "/tyto-fuzzed-XXXXXX";
    int file = mkstemp(path);
    tyto_context *context = tyto_context_create();
    if (file < 0 || !context || write(file, bytes, size) != (ssize_t)size) {
        abort();
    }

    struct arena arena = {0};
    /* A refusal must name the file. */
    if (read_fuzzed(context, &arena, path) == TYTO_BAD_INPUT &&
        !strstr(tyto_context_error(context), path)) {
        abort();
    }
    arena_release(&arena);
    tyto_context_destroy(context);
    close(file);
    unlink(path);
    return 0;
}
