#include "nn/tape.h"

#include "nn/row_kernels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

/* Values begin at a multiple of this many bytes, a cache line and the widest vector. */
enum { ALIGNMENT = 64 };
/* The tape grows by at least this many bytes at a time. */
enum { CHUNK_BYTES = 4 << 20 };
/* A huge page has this many bytes on x86-64, and a training's chunks are aligned to it. */
enum { HUGE_PAGE_BYTES = 2 << 20 };

struct tape_chunk {
    struct tape_chunk *next;
    char *memory;
    size_t size;
};

struct tape_node {
    struct tape_node *older;
    struct tensor *output;
    backward_pass backward;
    const void *saved;
};

struct carried_state {
    struct carried_state *next;
    void *memory;
    size_t size;
};

bool tape_run(struct tape *tape, void (*pass)(struct tape *tape, void *data), void *data) {
    tape->top = (struct tape_mark){0};
    tape->newest = NULL;
    tape->next_state = &tape->states;
    return tape_continue(tape, pass, data);
}

bool tape_continue(struct tape *tape, void (*pass)(struct tape *tape, void *data), void *data) {
    if (setjmp(tape->abandon) != 0) {
        return false;
    }
    pass(tape, data);
    return true;
}

void tape_abandon(struct tape *tape) {
    longjmp(tape->abandon, 1);
}

static void free_chunk(void *resource) {
    struct tape_chunk *chunk = resource;
    free(chunk->memory);
}

/* A training pass goes through far more memory than the TLB covers in small pages. */
static void *allocate_huge_pages(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE_BYTES, bytes) != 0) {
        return NULL;
    }
    madvise(memory, bytes, MADV_HUGEPAGE); /* If the system refuses, small pages serve. */
    return memory;
}

/* Moves on to the next chunk, which is first enlarged if it has no room for `bytes`. */
static void next_chunk(struct tape *tape, size_t bytes) {
    struct tape_chunk **link = tape->top.chunk ? &tape->top.chunk->next : &tape->first;
    if (!*link) {
        struct tape_chunk *added = NEW(&tape->arena, struct tape_chunk, 1);
        if (!added || !arena_own(&tape->arena, free_chunk, added)) {
            tape_abandon(tape);
        }
        *link = added;
    }
    struct tape_chunk *chunk = *link;
    if (chunk->size < bytes) {
        size_t size = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
        free(chunk->memory);
        chunk->memory = tape->gradient ? allocate_huge_pages(size) : aligned_alloc(ALIGNMENT, size);
        chunk->size = chunk->memory ? size : 0;
        if (!chunk->memory) {
            tape_abandon(tape);
        }
    }
    ASAN_POISON_MEMORY_REGION(chunk->memory, chunk->size);
    tape->top = (struct tape_mark){chunk, 0};
}

void *tape_alloc(struct tape *tape, size_t bytes) {
    /* The spare line keeps buffers of round sizes out of each other's cache sets. */
    size_t room = (bytes / ALIGNMENT + 2) * ALIGNMENT;
    if (!tape->top.chunk || tape->top.used + room > tape->top.chunk->size) {
        next_chunk(tape, room);
    }
    char *memory = tape->top.chunk->memory + tape->top.used;
    tape->top.used += room;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

float *tape_zeros(struct tape *tape, size_t count) {
    return memset(TAPE_NEW(tape, float, count), 0, count * sizeof(float));
}

void *tape_state(struct tape *tape, size_t bytes) {
    if (!tape->carries) {
        return memset(tape_alloc(tape, bytes), 0, bytes);
    }
    if (!*tape->next_state) {
        struct carried_state added = {.memory = NEW(&tape->arena, char, bytes), .size = bytes};
        *tape->next_state = added.memory ? COPY(&tape->arena, &added, 1) : NULL;
    }
    struct carried_state *state = *tape->next_state;
    if (!state) {
        tape_abandon(tape);
    }
    tape->next_state = &state->next;
    return state->memory;
}

void tape_forget(struct tape *tape) {
    for (struct carried_state *state = tape->states; state; state = state->next) {
        memset(state->memory, 0, state->size);
    }
}

struct tensor *new_tensor(struct tape *tape, int rows, int columns) {
    struct tensor *tensor = TAPE_NEW(tape, struct tensor, 1);
    *tensor = (struct tensor){.rows = rows, .columns = columns};
    tensor->value = TAPE_NEW(tape, float, tensor_size(tensor));
    return tensor;
}

struct tensor *new_constant(struct tape *tape, int rows, int columns) {
    struct tensor *tensor = new_tensor(tape, rows, columns);
    memset(tensor->value, 0, tensor_size(tensor) * sizeof(float));
    tensor->constant = true;
    return tensor;
}

struct tensor *tape_record(struct tape *tape, struct tensor *output, backward_pass backward,
                           const void *saved, size_t size) {
    if (tape->gradient && !output->constant) {
        struct tape_node *node = TAPE_NEW(tape, struct tape_node, 1);
        *node = (struct tape_node){.older = tape->newest,
                                   .output = output,
                                   .backward = backward,
                                   .saved = memcpy(tape_alloc(tape, size), saved, size)};
        tape->newest = node;
    }
    return output;
}

float *gradient_to_write(struct tape *tape, struct tensor *tensor, bool *add) {
    *add = tensor->gradient != NULL;
    if (!*add) {
        tensor->gradient = TAPE_NEW(tape, float, tensor_size(tensor));
    }
    return tensor->gradient;
}

float *gradient_of(struct tape *tape, struct tensor *tensor) {
    if (!tensor->gradient) {
        tensor->gradient = tape_zeros(tape, tensor_size(tensor));
    }
    return tensor->gradient;
}

void pass_gradient(struct tensor *tensor, float *gradient) {
    if (tensor->gradient) {
        row_kernels()->add(tensor_size(tensor), gradient, tensor->gradient);
    } else {
        tensor->gradient = gradient;
    }
}

void tape_backward(struct tape *tape) {
    while (tape->newest) {
        const struct tape_node *node = tape->newest;
        tape->newest = node->older;
        if (node->output->gradient) {
            node->backward(tape, node->saved, node->output->gradient);
        }
    }
}
