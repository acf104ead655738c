#include "nn/weights.h"

#include "base/random.h"

/* Each parameter begins at a multiple of this many floats, the widest vector's. */
enum { ALIGNED_FLOATS = 16 };

const char *part_name(struct weights *weights, const char *layer, int index, const char *part) {
    const char *name = index < 0 ? arena_format(weights->arena, "%s.%s", layer, part)
                                 : arena_format(weights->arena, "%s.%d.%s", layer, index, part);
    return name ? name : "";
}

const struct parameter *declare_parameter(struct weights *weights, const char *layer,
                                          const char *part, int rows, int columns,
                                          struct start_range start) {
    struct parameter draft = {.next = NULL,
                              .name = part_name(weights, layer, -1, part),
                              .rows = rows,
                              .columns = columns,
                              .offset = weights->size,
                              .start = start};
    struct parameter *parameter = COPY(weights->arena, &draft, 1);
    if (parameter) {
        *(weights->last ? &weights->last->next : &weights->first) = parameter;
        weights->last = parameter;
        weights->parameters++;
        weights->count += parameter_size(parameter);
        weights->size +=
            (parameter_size(parameter) + ALIGNED_FLOATS - 1) / ALIGNED_FLOATS * ALIGNED_FLOATS;
    }
    return parameter;
}

bool weights_allocate(struct weights *weights) {
    weights->value = NEW(weights->arena, float, weights->size);
    return !weights->arena->failed;
}

void weights_randomise(struct weights *weights, uint64_t seed) {
    struct random random = random_create(seed, UINT64_MAX);
    for (const struct parameter *p = weights->first; p; p = p->next) {
        for (size_t i = 0; i < parameter_size(p); i++) {
            weights->value[p->offset + i] =
                (float)random_uniform(&random, p->start.low, p->start.high);
        }
    }
}
