/* The training loop. */
#ifndef TYTO_NN_TRAINER_H
#define TYTO_NN_TRAINER_H

#include "base/context.h"
#include "nn/optimiser.h"

enum { MAX_VALIDATIONS = 2000 };

struct log_row {
    int step;
    double seconds, rate, training_loss, validation_loss;
};

/* With the weights and the moments, this is all that a run needs to go on. */
struct run_state {
    int step;
    double seconds;
    double loss_sum; /* over the steps since the last row */
    int rows;
    struct log_row row[MAX_VALIDATIONS];
};

struct trainer {
    tyto_context *context;
    struct optimiser optimiser;
    struct run_state state;
    double most_seconds; /* of this call, after which the run pauses; 0 for no limit */
    /* Stores the run. `best` is true if the weights are the best that it has had. */
    tyto_status (*save)(void *saver, bool best);
    void *saver;
};

/* From 0 to 1. */
double run_progress(const struct recipe *recipe, const struct run_state *state);
/* The row with the lowest validation loss, or NULL. */
const struct log_row *best_row(const struct run_state *state);

/* Trains until the recipe ends, the time is up or the caller cancels; all three save the run. */
tyto_status train(struct trainer *trainer);

#endif
