/* A bidirectional gated recurrent unit, with PyTorch's equations. */
#ifndef TYTO_NN_GRU_H
#define TYTO_NN_GRU_H

#include "nn/layers.h"

struct gru {
    struct linear input[2], hidden[2]; /* forward and backward; to reset, update and new */
};

struct gru declare_gru(struct weights *weights, const char *name, int in, int hidden);

/* [sequences][length][in] -> [sequences][length][2 hidden] */
struct tensor *gru(struct tape *tape, const struct gru *layer, struct tensor *x, int length);

#endif
