/* What the training loop needs from a job, and how it is to train. */
#ifndef TYTO_NN_LEARNER_H
#define TYTO_NN_LEARNER_H

#include "nn/tape.h"

#include <string.h>

enum { MAX_BATCH_TENSORS = 24, MAX_BATCH = 1 << 14 };

/* Cases are numbered, and the seed and the number decide a case. */
struct case_range {
    uint64_t seed;
    int64_t first;
    int count;
    bool validation;
};

/* Inputs and labels, or a network's outputs. The cases follow each other along the rows. */
struct batch {
    int cases, tensors;
    const char *name[MAX_BATCH_TENSORS];
    struct tensor *tensor[MAX_BATCH_TENSORS];
};

static inline struct tensor *batch_put(struct batch *batch, const char *name,
                                       struct tensor *tensor) {
    batch->name[batch->tensors] = name;
    batch->tensor[batch->tensors++] = tensor;
    return tensor;
}

/* NULL if the batch has no such tensor. */
static inline struct tensor *batch_find(const struct batch *batch, const char *name) {
    for (int i = 0; i < batch->tensors; i++) {
        if (strcmp(batch->name[i], name) == 0) {
            return batch->tensor[i];
        }
    }
    return NULL;
}

/* Both calls come from many threads at once. */
struct learner {
    struct weights *weights;
    const void *job;
    /* Fills an empty batch. */
    void (*draw)(const void *job, struct tape *tape, struct case_range range, struct batch *batch);
    /* Runs the network, lists its outputs, and gives the loss summed over the cases. When
     * training, it sets that sum's gradient in the outputs. */
    double (*loss)(const void *job, struct tape *tape, const struct batch *batch,
                   struct batch *outputs);
};

struct recipe {
    uint64_t seed;
    int batch;
    int shard;      /* the cases that one thread takes at a time */
    int steps;      /* of the whole run, */
    double seconds; /* or if there are none, its time */
    double rate;
    int warmup; /* steps */
    bool decay; /* the rate falls to 0 along a straight line */
    double weight_decay;
    bool muon;   /* for matrices, in place of AdamW */
    double clip; /* the largest norm of the gradient; 0 for any */
    int validation_cases;
    int validations; /* in the whole run */
};

#endif
