#include "input/live.h"

static bool relay_progress(void *user, const char *stage, double done) {
    struct live_watch *watch = user;
    if (watch->on_progress && !watch->on_progress(watch->progress_user, stage, done)) {
        live_absorb(watch, FAIL(watch->context, TYTO_CANCELLED, "interrupted"));
    }
    return true;
}

void live_begin(struct live_watch *watch, tyto_context *context) {
    *watch = (struct live_watch){.context = context,
                                 .on_progress = context->on_progress,
                                 .progress_user = context->progress_user};
    tyto_context_on_progress(context, relay_progress, watch);
}

tyto_status live_end(struct live_watch *watch, tyto_status saving) {
    if (!watch->context) {
        return saving;
    }
    tyto_context_on_progress(watch->context, watch->on_progress, watch->progress_user);
    return saving == TYTO_OK ? failures_report(&watch->ending, watch->context, 1) : saving;
}

tyto_status live_absorb(struct live_watch *watch, tyto_status status) {
    if (!watch->context ||
        (status != TYTO_BAD_INPUT && status != TYTO_BAD_ARGUMENT && status != TYTO_CANCELLED)) {
        return status;
    }
    failures_add(&watch->ending, watch->context, status);
    return TYTO_OK;
}
