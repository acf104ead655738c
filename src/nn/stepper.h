/* One step of training: the gradient of a batch, and AdamW or Muon.
 *
 * A batch is cut into shards of a fixed size, whose gradients are added in order, so the result
 * does not depend on the threads. */
#ifndef TYTO_NN_STEPPER_H
#define TYTO_NN_STEPPER_H

#include "base/team.h"
#include "nn/learner.h"

struct stepper {
    struct learner learner;
    const struct recipe *recipe;
    tyto_team team;        /* whose members take the shards in turn */
    int workers, shards;   /* of this member */
    struct tape *tapes;    /* [workers] */
    float *gradients;      /* [shards][weights] */
    float *first, *second; /* Adam's moments, laid out as the weights */
    struct span *spans;
    int span_count;
    double *shard_loss;
    float *scratch; /* [workers][scratch_size] */
    size_t scratch_size;
};

bool stepper_create(struct arena *arena, const struct learner *learner, const struct recipe *recipe,
                    const tyto_context *context, struct stepper *stepper);

/* The mean loss of the cases. Unless they are for validation, they must be one batch, and their
 * gradients stay for stepper_update. False if memory runs out. */
bool stepper_loss(struct stepper *stepper, struct case_range range, double *loss);

/* `step` counts from 1. False, and nothing changes, if the gradient is not finite. */
bool stepper_update(struct stepper *stepper, int step, double rate);

#endif
