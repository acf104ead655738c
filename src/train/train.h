/* The trainings of both jobs. Each is as its public call. */
#ifndef TYTO_TRAIN_TRAIN_H
#define TYTO_TRAIN_TRAIN_H

#include "model/job.h"
#include "tyto/train.h"

tyto_status train_map_model(tyto_context *context, const tyto_map_training *training,
                            const tyto_train_options *options, tyto_train_summary *summary);
tyto_status train_scene_model(tyto_context *context, const tyto_scene_training *training,
                              const tyto_train_options *options, tyto_train_summary *summary);

/* Runs either job's training, and keeps its folder. */
tyto_status run_training(tyto_context *context, const struct job *job,
                         const tyto_train_options *options, tyto_train_summary *summary);

#endif
