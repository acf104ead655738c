/* Tensors, and the record of a forward pass from which the backward pass runs.
 *
 * A tape hands out memory that lasts for one pass and is used again in the next. If it runs out,
 * the pass is abandoned with a jump to tape_run, so layers check nothing and own nothing. */
#ifndef TYTO_NN_TAPE_H
#define TYTO_NN_TAPE_H

#include "base/random.h"
#include "nn/weights.h"

#include <setjmp.h>

/* Row-major, with the channels along a row. */
struct tensor {
    int rows, columns;
    float *value;
    float *gradient; /* NULL until the backward pass reaches it */
    bool constant;   /* needs no gradient */
};

/* Setting a tape's top back to an earlier value frees what was handed out since. */
struct tape_mark {
    struct tape_chunk *chunk;
    size_t used;
};

struct tape {
    const float *weights;
    float *gradient;      /* laid out as the weights; NULL when only inferring */
    struct random random; /* for dropout */
    bool bfloat16;        /* the layers' products use it, which needs isa_has_bfloat16 */
    struct arena arena;
    struct tape_chunk *first;
    struct tape_mark top;
    struct tape_node *newest;
    bool carries; /* the passes are the blocks of one stream, and are not trained on */
    struct carried_state *states, **next_state;
    jmp_buf abandon;
};

/* Runs one pass on an empty tape. False if memory ran out. Release the arena after the last. */
bool tape_run(struct tape *tape, void (*pass)(struct tape *tape, void *data), void *data);

/* Runs a further part of that pass, which finds the memory of the earlier parts as they left it. */
bool tape_continue(struct tape *tape, void (*pass)(struct tape *tape, void *data), void *data);

/* Ends the pass as if memory had run out. */
_Noreturn void tape_abandon(struct tape *tape);

/* Aligned, and not cleared. */
void *tape_alloc(struct tape *tape, size_t bytes);
#define TAPE_NEW(tape, type, count) ((type *)tape_alloc(tape, sizeof(type) * (size_t)(count)))
float *tape_zeros(struct tape *tape, size_t count);

/* State that starts as zeros. On a tape that carries, each pass must ask for the same states in the
 * same order, and finds them as the last left them. */
void *tape_state(struct tape *tape, size_t bytes);
#define TAPE_STATE(tape, type, count) ((type *)tape_state(tape, sizeof(type) * (size_t)(count)))
void tape_forget(struct tape *tape);

struct tensor *new_tensor(struct tape *tape, int rows, int columns);
/* An input or a label, filled with zeros. */
struct tensor *new_constant(struct tape *tape, int rows, int columns);

static inline size_t tensor_size(const struct tensor *tensor) {
    return (size_t)tensor->rows * tensor->columns;
}

static inline float *tensor_row(const struct tensor *tensor, size_t row) {
    return tensor->value + row * tensor->columns;
}

static inline const float *weight_of(const struct tape *tape, const struct parameter *parameter) {
    return parameter ? tape->weights + parameter->offset : NULL;
}

static inline float *weight_gradient(const struct tape *tape, const struct parameter *parameter) {
    return parameter ? tape->gradient + parameter->offset : NULL;
}

/* A layer's backward pass. It gets its output's gradient, which it may overwrite or pass on. */
typedef void (*backward_pass)(struct tape *tape, const void *saved, float *dy);

/* Keeps a copy of `saved` for the backward pass, if training. Returns `output`. */
struct tensor *tape_record(struct tape *tape, struct tensor *output, backward_pass backward,
                           const void *saved, size_t size);
#define RECORD(tape, output, backward, saved)                                                      \
    tape_record(tape, output, backward, &(saved), sizeof(saved))

/* The tensor's gradient, to add to. */
float *gradient_of(struct tape *tape, struct tensor *tensor);
/* The same, but a new one is not cleared: then `add` is false, and it must be overwritten. */
float *gradient_to_write(struct tape *tape, struct tensor *tensor, bool *add);
/* Adds a gradient that the caller has finished with. */
void pass_gradient(struct tensor *tensor, float *gradient);

/* From the gradients that a loss has set, adds to those of the weights. */
void tape_backward(struct tape *tape);

#endif
