/* One enhanced sound on standard output, as mono samples of 16 bits. */
#ifndef TYTO_CLI_LIVE_PLAY_H
#define TYTO_CLI_LIVE_PLAY_H

#include "options.h"

extern const struct flags play_flags;

bool play_is_wanted(void);
/* Exits if the choice is no class of the model. A model that does not load is left to the run. */
void play_check(tyto_context *context, const char *model);

/* These are told what the scene's callbacks are. The residual's block ends each. */
bool play_begin(double rate_hz);
void play_note_event(const tyto_event *event, const tyto_object *object);
void play_enhanced(int id, const float *samples, int count);
bool play_block(int count);
void play_end(void);

#endif
