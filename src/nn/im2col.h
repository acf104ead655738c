/* Layers that move rows about: convolutions, pooling and broadcasting. An im2col index lists the
 * input rows that each output row sees, so one convolution serves lines, images and spheres. */
#ifndef TYTO_NN_IM2COL_H
#define TYTO_NN_IM2COL_H

#include "nn/layers.h"

struct im2col {
    int rows, taps;
    int *index; /* [rows][taps]; negative for padding */
};

struct im2col new_im2col(struct tape *tape, int rows, int taps);

/* Along one axis, output i sees the inputs i stride - before + tap dilation. */
struct reach {
    int length; /* of the input */
    int taps, stride, dilation, before, after;
};

static inline int reach_outputs(struct reach r) {
    return (r.length + r.before + r.after - (r.taps - 1) * r.dilation - 1) / r.stride + 1;
}

/* An odd number of taps round every stride-th input. */
static inline struct reach centred(int length, int taps, int stride, int dilation) {
    return (struct reach){.length = length,
                          .taps = taps,
                          .stride = stride,
                          .dilation = dilation,
                          .before = taps / 2 * dilation,
                          .after = taps / 2 * dilation};
}

static inline struct reach unpadded(int length, int taps) {
    return (struct reach){
        .length = length, .taps = taps, .stride = 1, .dilation = 1, .before = 0, .after = 0};
}

/* For inputs [images][down.length][across.length]. */
struct im2col image_im2col(struct tape *tape, int images, struct reach down, struct reach across);

static inline struct im2col line_im2col(struct tape *tape, int lines, struct reach along) {
    return image_im2col(tape, lines, unpadded(1, 1), along);
}

/* One tap: row i sees (i / repeats) % period. */
struct im2col cyclic_im2col(struct tape *tape, int rows, int repeats, int period);

/* [any][width] -> [rows][taps width] */
struct tensor *unfold(struct tape *tape, struct tensor *x, struct im2col im2col);
/* The linear layer of the unfolded rows, which are never stored. */
struct tensor *convolve(struct tape *tape, const struct linear *layer, struct tensor *x,
                        struct im2col im2col);
/* The mean of the rows that each output sees. */
struct tensor *average(struct tape *tape, struct tensor *x, struct im2col im2col);
/* x plus the rows of `other` that each of its rows sees. */
struct tensor *add_picked(struct tape *tape, struct tensor *x, struct tensor *other,
                          struct im2col im2col);
/* Adds `scale` times each row of x to all of the `rows` output rows that its taps name. */
struct tensor *pool(struct tape *tape, struct tensor *x, struct im2col im2col, int rows,
                    float scale);

#endif
