/* Failures that are held back until the rest of the work is done and saved. */
#ifndef TYTO_BASE_FAILURES_H
#define TYTO_BASE_FAILURES_H

#include "base/context.h"

struct failures {
    int count;
    tyto_status status; /* of the first */
    char message[MESSAGE_SIZE];
};

/* Counts the context's last error. */
void failures_add(struct failures *failures, const tyto_context *context, tyto_status status);

/* Gives TYTO_OK, and warns, if the status is the fault of one input among several. */
tyto_status failures_absorb(struct failures *failures, tyto_context *context, int inputs,
                            tyto_status status);

/* Gives every rank the failures of all. */
tyto_status failures_join(struct failures *failures, tyto_context *context);

/* Sets the context's error, and gives the status of the whole call. */
tyto_status failures_report(const struct failures *failures, tyto_context *context, int inputs);

#endif
