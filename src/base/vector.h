/* A growing array of items of one size. All zero is empty; a failure is sticky. */
#ifndef TYTO_BASE_VECTOR_H
#define TYTO_BASE_VECTOR_H

#include "base/common.h"

struct vector {
    void *items;
    int count, capacity;
    bool failed;
};

void vector_append(struct vector *vector, const void *item, size_t size);
/* Makes room for at least this many items in all. */
void vector_reserve(struct vector *vector, int capacity, size_t size);
void vector_release(struct vector *vector);

#endif
