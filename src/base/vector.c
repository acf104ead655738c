#include "base/vector.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

void vector_reserve(struct vector *vector, int capacity, size_t size) {
    if (capacity > vector->capacity && !vector->failed) {
        void *items = capacity < INT_MAX / 4 ? realloc(vector->items, capacity * size) : NULL;
        vector->failed = !items;
        if (items) {
            vector->items = items;
            vector->capacity = capacity;
        }
    }
}

void vector_append(struct vector *vector, const void *item, size_t size) {
    if (vector->count == vector->capacity) {
        vector_reserve(vector, 2 * vector->capacity + 16, size);
    }
    if (!vector->failed) {
        memcpy((char *)vector->items + vector->count * size, item, size);
        vector->count++;
    }
}

void vector_release(struct vector *vector) {
    free(vector->items);
    *vector = (struct vector){0};
}
