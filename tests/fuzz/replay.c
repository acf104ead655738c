/* Takes libFuzzer's place, and runs each file that is named. */
#include "harness.h"
#include "io/file.h"

int main(int argc, char **argv) {
    tyto_context *context = tyto_context_create();
    struct arena arena = {0};
    bool read = true;
    for (int i = 1; i < argc && read; i++) {
        char *bytes = NULL;
        size_t size = 0;
        read = read_file(context, &arena, argv[i], 1 << 24, &bytes, &size) == TYTO_OK &&
               LLVMFuzzerTestOneInput((const uint8_t *)bytes, size) == 0;
    }
    arena_release(&arena);
    tyto_context_destroy(context);
    return !read;
}
