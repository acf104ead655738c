/* What both training commands share. */
#ifndef TYTO_CLI_TRAINING_H
#define TYTO_CLI_TRAINING_H

#include "session.h"

extern tyto_train_options train_options;
extern const struct flags train_flags;

/* Prints the summary, and ends the session. */
int training_end(tyto_context *context, const char *command, tyto_status status,
                 const tyto_train_summary *summary);

#endif
