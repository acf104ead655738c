#include "base/failures.h"

#include "base/communicator.h"

#include <string.h>

void failures_add(struct failures *failures, const tyto_context *context, tyto_status status) {
    if (failures->count++ == 0) {
        failures->status = status;
        memcpy(failures->message, context->error, sizeof failures->message);
    }
}

tyto_status failures_absorb(struct failures *failures, tyto_context *context, int inputs,
                            tyto_status status) {
    if (inputs == 1 || (status != TYTO_BAD_INPUT && status != TYTO_BAD_ARGUMENT)) {
        return status;
    }
    failures_add(failures, context, status);
    context_notify(context, "%s; going on with the other inputs", context->error);
    return TYTO_OK;
}

static void carry_failures(struct message *message, void *data) {
    struct failures *failures = data;
    const struct failures *sent = message_carry(message, failures, sizeof *failures);
    if (sent) {
        *failures = *sent;
    }
}

tyto_status failures_join(struct failures *failures, tyto_context *context) {
    struct failures all = {0};
    for (int rank = 0; rank < context->communicator.size; rank++) {
        struct failures part = *failures;
        struct arena arena = {0};
        tyto_status status = broadcast_message(context, rank, &arena, carry_failures, &part);
        arena_release(&arena);
        TRY(status);
        if (all.count == 0) {
            all = part;
        } else {
            all.count += part.count;
        }
    }
    *failures = all;
    return TYTO_OK;
}

tyto_status failures_report(const struct failures *failures, tyto_context *context, int inputs) {
    if (failures->count == 0) {
        return TYTO_OK;
    }
    if (inputs == 1) {
        return FAIL(context, failures->status, "%s", failures->message);
    }
    return FAIL(context, failures->count < inputs ? TYTO_BAD_INPUT : failures->status,
                "%d of %d inputs failed%s: %s", failures->count, inputs,
                failures->count > 1 ? ", among them" : "", failures->message);
}
