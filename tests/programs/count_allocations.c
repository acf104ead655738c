/* Prints how often the process allocates in each block of a causal stream. Its argument is a file
 * of floats, with the four channels of `tetra` at 16 kHz. */
#include "tyto/tyto.h"

#include <stdio.h>

enum { BLOCK = 2048, CHANNELS = 4 };

static long allocations;

// NOLINTBEGIN(bugprone-reserved-identifier): these are glibc's names
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    allocations++;
    return __libc_realloc(memory, size);
}

void *memalign(size_t alignment, size_t size) {
    allocations++;
    return __libc_memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
    *memory = memalign(alignment, size);
    return *memory == NULL;
}

static bool on_enhanced(void *user, int id, int64_t first, const float *samples, int count) {
    (void)user, (void)id, (void)first, (void)samples, (void)count;
    return true;
}

static bool on_audio(void *user, int id, int64_t first, const float *samples, int count,
                     int microphones) {
    return on_enhanced(user, id, first, samples, count * microphones);
}

int main(int argc, char **argv) {
    static float block[BLOCK * CHANNELS];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    tyto_context *context = tyto_context_create();
    tyto_scene_model *model = NULL;
    tyto_scene_stream *stream = NULL;
    tyto_scene_callbacks callbacks = {.audio = on_audio, .enhanced = on_enhanced};
    bool works = file &&
                 tyto_scene_model_load(context, TYTO_LOW_LATENCY_MODEL, &model) == TYTO_OK &&
                 tyto_scene_stream_create(context, model, &(tyto_array_options){.name = "tetra"},
                                          16000, CHANNELS, &callbacks, &stream) == TYTO_OK;
    while (works && fread(block, sizeof block, 1, file) == 1) {
        allocations = 0;
        works = tyto_scene_push(stream, block, BLOCK) == TYTO_OK;
        printf("%ld\n", allocations);
    }
    return !works;
}
