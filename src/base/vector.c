#include "base/vector.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

void vector_append(struct vector *vector, const void *item, size_t size) {
    if (vector->count == vector->capacity && !vector->failed) {
        int capacity = vector->capacity < INT_MAX / 4 ? 2 * vector->capacity + 16 : 0;
        void *items = capacity > 0 ? realloc(vector->items, capacity * size) : NULL;
        vector->failed = !items;
        if (items) {
            vector->items = items;
            vector->capacity = capacity;
        }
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
