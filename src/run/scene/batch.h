/* Shares a call's inputs out among threads. */
#ifndef TYTO_RUN_SCENE_BATCH_H
#define TYTO_RUN_SCENE_BATCH_H

#include "base/failures.h"
#include "run/scene/analysis.h"

/* Analyses those that are this rank's. Messages come in the order of the inputs. */
tyto_status analyse_batch(struct scene_call *call, struct failures *failures);

#endif
