/* A stream cannot be heard again. While its results are to be saved, whatever would abort the call
 * only ends the stream, and is reported once they are safe. */
#ifndef TYTO_INPUT_LIVE_H
#define TYTO_INPUT_LIVE_H

#include "base/failures.h"

/* All zero is a watch that has not begun, and passes every status on. */
struct live_watch {
    tyto_context *context;
    tyto_progress_callback on_progress; /* the caller's */
    void *progress_user;
    struct failures ending;
};

/* Takes over the context's progress callback, so that it can no longer cancel. */
void live_begin(struct live_watch *watch, tyto_context *context);
/* Gives it back. Returns what ended the stream, if anything did and `saving` is TYTO_OK. */
tyto_status live_end(struct live_watch *watch, tyto_status saving);

tyto_status live_absorb(struct live_watch *watch, tyto_status status);

static inline bool live_has_ended(const struct live_watch *watch) {
    return watch->ending.count > 0;
}

#endif
