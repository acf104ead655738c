#include "nn/sequences.h"

#include "nn/row_kernels.h"

#include <string.h>

/* Sequences run together up to this many rows, so that their values stay in the cache. */
enum { GROUP_ROWS = 360 };

struct group {
    int *index; /* its rows in the whole */
    struct tensor *in, *out;
    struct tape_node *nodes;
};

struct axis_saved {
    struct tensor *x;
    struct axis axis;
    sequence_function function;
    const void *layer;
    int per_group, groups;
    struct group *kept; /* NULL if they are to be computed again */
};

static struct group run_group(struct tape *tape, const struct axis_saved *s, int number) {
    int length = s->axis.length, inner = s->axis.inner, first = number * s->per_group;
    int sequences = min_int(s->per_group, s->x->rows / length - first), rows = sequences * length;
    struct group group = {.index = TAPE_NEW(tape, int, rows),
                          .in = new_tensor(tape, rows, s->x->columns)};
    for (int i = 0; i < sequences; i++) {
        int start = (first + i) / inner * length * inner + (first + i) % inner;
        for (int position = 0; position < length; position++) {
            group.index[i * length + position] = start + position * inner;
        }
    }
    row_kernels()->gather(rows, s->x->columns, group.index, s->x->value, group.in->value);
    struct tape_node *outer = tape->newest;
    tape->newest = NULL;
    group.out = s->function(tape, s->layer, group.in, length);
    group.nodes = tape->newest;
    tape->newest = outer;
    return group;
}

static void put_back(const struct group *group, const float *rows, float *whole) {
    size_t columns = group->in->columns;
    for (int row = 0; row < group->in->rows; row++) {
        memcpy(whole + group->index[row] * columns, rows + row * columns, columns * sizeof(float));
    }
}

static void axis_backward(struct tape *tape, const void *saved, float *dy) {
    const struct axis_saved *s = saved;
    struct tape_node *outer = tape->newest;
    for (int number = s->groups - 1; number >= 0; number--) {
        struct tape_mark mark = tape->top;
        struct group group = s->kept ? s->kept[number] : run_group(tape, s, number);
        group.out->gradient = TAPE_NEW(tape, float, tensor_size(group.out));
        row_kernels()->gather(group.in->rows, s->x->columns, group.index, dy, group.out->gradient);
        tape->newest = group.nodes;
        tape_backward(tape);
        put_back(&group, gradient_of(tape, group.in), dy);
        tape->top = mark;
    }
    tape->newest = outer;
    pass_gradient(s->x, dy);
}

struct tensor *along_axis(struct tape *tape, struct tensor *x, struct axis axis,
                          sequence_function function, const void *layer, bool recompute) {
    struct axis_saved saved = {.x = x,
                               .axis = axis,
                               .function = function,
                               .layer = layer,
                               .per_group = max_int(GROUP_ROWS / axis.length, 1),
                               .groups = 0,
                               .kept = NULL};
    saved.groups = (x->rows / axis.length + saved.per_group - 1) / saved.per_group;
    saved.kept = tape->gradient && !recompute ? TAPE_NEW(tape, struct group, saved.groups) : NULL;
    struct tensor *y = new_tensor(tape, x->rows, x->columns);
    float *gradient = tape->gradient;
    tape->gradient = saved.kept ? gradient : NULL;
    for (int number = 0; number < saved.groups; number++) {
        struct tape_mark mark = tape->top;
        struct group group = run_group(tape, &saved, number);
        put_back(&group, group.out->value, y->value);
        if (saved.kept) {
            saved.kept[number] = group;
        } else {
            tape->top = mark;
        }
    }
    tape->gradient = gradient;
    return RECORD(tape, y, axis_backward, saved);
}
