/* The power of complex values, which does not depend on their phase. */
#include "nn/layers.h"

#include "nn/row_kernels.h"

struct power_saved {
    struct tensor *x;
};

static void power_backward(struct tape *tape, const void *saved, float *dy) {
    struct tensor *x = ((const struct power_saved *)saved)->x;
    size_t width = x->columns;
    bool adding;
    float *dx = gradient_to_write(tape, x, &adding);
    row_kernels()->add(tensor_size(x) / 2, dy, dy);
    for (size_t row = 0; row < (size_t)x->rows; row++) {
        row_kernels()->times(width, dy + row / 2 * width, tensor_row(x, row), dx + row * width,
                             adding);
    }
}

struct tensor *complex_power(struct tape *tape, struct tensor *x) {
    struct tensor *y = new_tensor(tape, x->rows / 2, x->columns);
    for (int row = 0; row < x->rows; row++) {
        row_kernels()->times(x->columns, tensor_row(x, row), tensor_row(x, row),
                             tensor_row(y, row / 2), row % 2 == 1);
    }
    struct power_saved saved = {x};
    return RECORD(tape, y, power_backward, saved);
}
