#include "base/communicator.h"

#include <string.h>

void tyto_context_set_team(tyto_context *context, const tyto_team *communicator) {
    context->communicator =
        communicator && communicator->size > 1 ? *communicator : (tyto_team){.size = 1};
}

void all_reduce_floats(const tyto_team *communicator, float *values, size_t count) {
    if (communicator->size > 1) {
        communicator->sum(communicator->user, values, count, false);
    }
}

void all_reduce_doubles(const tyto_team *communicator, double *values, size_t count) {
    if (communicator->size > 1) {
        communicator->sum(communicator->user, values, count, true);
    }
}

void *message_carry(struct message *message, const void *from, size_t size) {
    size_t stated = from ? size : SIZE_MAX;
    if (!message->arena) {
        text_append(&message->bytes, &stated, sizeof stated);
        text_append(&message->bytes, from ? from : "", from ? size : 0);
        return (void *)from;
    }
    if (message->arena->failed) {
        return NULL;
    }
    memcpy(&stated, message->bytes.data + message->read, sizeof stated);
    message->read += sizeof stated + (stated == SIZE_MAX ? 0 : stated);
    return stated == SIZE_MAX ? NULL
                              : arena_copy(message->arena,
                                           message->bytes.data + message->read - stated, stated, 1);
}

const char *message_carry_text(struct message *message, const char *text) {
    return message_carry(message, text, text && !message->arena ? strlen(text) + 1 : 0);
}

tyto_status broadcast_message(tyto_context *context, int owner, struct arena *arena,
                              void (*carry)(struct message *, void *), void *data) {
    const tyto_team *communicator = &context->communicator;
    if (communicator->size == 1) {
        return TYTO_OK;
    }
    struct message message = {0};
    struct arena incoming = {0};
    if (owner == communicator->rank) {
        carry(&message, data);
    }
    size_t size = message.bytes.length;
    char *bytes = message.bytes.failed ? NULL : message.bytes.data;
    if (!message.bytes.failed) {
        communicator->broadcast(communicator->user, owner, &size, sizeof size);
        if (owner != communicator->rank) {
            bytes = NEW(&incoming, char, size);
        }
    }
    if (bytes) {
        communicator->broadcast(communicator->user, owner, bytes, size);
    }
    if (bytes && owner != communicator->rank) {
        carry(&(struct message){.bytes.data = bytes, .arena = arena}, data);
    }
    text_release(&message.bytes);
    arena_release(&incoming);
    return !bytes || arena->failed ? NO_MEMORY(context) : TYTO_OK;
}
