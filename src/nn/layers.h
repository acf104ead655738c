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
struct tensor *normalise(struct tape *tape, const struct norm *layer, struct tensor *x);

struct tensor *activate(struct tape *tape, enum activation kind, struct tensor *x);
struct tensor *add(struct tape *tape, struct tensor *a, struct tensor *b);
/* Does nothing unless training. */
struct tensor *dropout(struct tape *tape, double rate, struct tensor *x);
/* The same values in rows of another length. */
struct tensor *reshape(struct tape *tape, struct tensor *x, int columns);

#endif
