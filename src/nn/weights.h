/* A network's named parameters, in one block of memory. */
#ifndef TYTO_NN_WEIGHTS_H
#define TYTO_NN_WEIGHTS_H

#include "base/arena.h"

/* Starting values are uniform between these. */
struct start_range {
    float low, high;
};

struct parameter {
    struct parameter *next;
    const char *name;
    int rows, columns; /* only matrices of several rows take weight decay */
    size_t offset;
    struct start_range start;
};

/* Declare all parameters, then allocate. A failure shows in the arena. */
struct weights {
    struct arena *arena;
    struct parameter *first, *last;
    int parameters;
    size_t count; /* of their values */
    size_t size;  /* of the block, in which each parameter is aligned */
    float *value;
    const char *renewed; /* parameters whose names begin so are not read from a model; or NULL */
};

/* The parameter is called "layer.part". */
const struct parameter *declare_parameter(struct weights *weights, const char *layer,
                                          const char *part, int rows, int columns,
                                          struct start_range start);
/* "layer.part" or, with an index that is not negative, "layer.index.part". Never NULL. */
const char *part_name(struct weights *weights, const char *layer, int index, const char *part);

bool weights_allocate(struct weights *weights);
void weights_randomise(struct weights *weights, uint64_t seed);

static inline size_t parameter_size(const struct parameter *parameter) {
    return (size_t)parameter->rows * parameter->columns;
}

#endif
