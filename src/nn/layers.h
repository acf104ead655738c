/* Layers that treat each row alike. Each records its backward pass on the tape. */
#ifndef TYTO_NN_LAYERS_H
#define TYTO_NN_LAYERS_H

#include "nn/row_kernels.h"
#include "nn/tape.h"

struct linear {
    const struct parameter *weight; /* [in][out] */
    const struct parameter *bias;
};

/* Weights start within gain / sqrt(in) of zero. */
struct linear declare_linear(struct weights *weights, const char *name, int in, int out,
                             float gain);
/* [rows][in] -> [rows][out] */
struct tensor *linear(struct tape *tape, const struct linear *layer, struct tensor *x);

struct norm {
    const struct parameter *gain, *bias;
    float epsilon;
};

struct norm declare_layer_norm(struct weights *weights, const char *name, int width, float epsilon);
struct norm declare_rms_norm(struct weights *weights, const char *name, int width, float epsilon);
struct tensor *normalise(struct tape *tape, const struct norm *layer, struct tensor *x);

/* With the mean and deviation of the whole tensor: a group norm of one group. */
struct tensor *normalise_whole(struct tape *tape, const struct norm *layer, struct tensor *x);

struct tensor *activate(struct tape *tape, enum activation kind, struct tensor *x);
struct tensor *add(struct tape *tape, struct tensor *a, struct tensor *b);
/* [rows][2 width] -> [rows][width]: the activated first half times the second. */
struct tensor *gate(struct tape *tape, enum activation kind, struct tensor *x);
/* Side by side. */
struct tensor *join(struct tape *tape, struct tensor *a, struct tensor *b);
/* [rows][width + terms] -> [rows][width]. The last columns of x weigh the first `terms` blocks of
 * `width` columns in the constant `basis`, and are added to its first columns. */
struct tensor *modulate(struct tape *tape, struct tensor *x, const struct tensor *basis, int width);
/* A softmax down each column, with one more row of zeros that is not returned. */
struct tensor *softmax_layer(struct tape *tape, struct tensor *x);
/* [times][any][width] -> the same: the leaky mean of the earlier times, which starts at zero and
 * takes in `rate` of each. */
struct tensor *trailing_mean(struct tape *tape, struct tensor *x, int times, float rate);
/* A parameter as a tensor. */
struct tensor *table_of(struct tape *tape, const struct parameter *parameter);
/* Does nothing unless training. */
struct tensor *dropout(struct tape *tape, double rate, struct tensor *x);
/* The same values in rows of another length. */
struct tensor *reshape(struct tape *tape, struct tensor *x, int columns);

/* The power of complex values: [rows][real, imaginary][width] -> [rows][width]. */
struct tensor *complex_power(struct tape *tape, struct tensor *x);

#endif
