/* A training run and its folder. */
#ifndef TYTO_TRAIN_RUN_H
#define TYTO_TRAIN_RUN_H

#include "model/job.h"

tyto_status run_training(tyto_context *context, const struct job *job,
                         const tyto_train_options *options, tyto_train_summary *summary);

#endif
