/* Work that processes share. Without a communicator, a process is its only rank. */
#ifndef TYTO_BASE_COMMUNICATOR_H
#define TYTO_BASE_COMMUNICATOR_H

#include "base/arena.h"
#include "base/context.h"
#include "base/text.h"

static inline bool is_root_rank(const tyto_context *context) {
    return context->communicator.rank == 0;
}

static inline int rank_of_item(const tyto_context *context, int item) {
    return item % context->communicator.size;
}

static inline bool owns_item(const tyto_context *context, int item) {
    return rank_of_item(context, item) == context->communicator.rank;
}

void all_reduce_floats(const tyto_team *communicator, float *values, size_t count);
void all_reduce_doubles(const tyto_team *communicator, double *values, size_t count);

/* Moves structures from one rank to all. The owner and the others make the same calls of
 * message_carry. */
struct message {
    struct text bytes;
    size_t read;
    struct arena *arena; /* for what arrives; NULL on the owner's side */
};

/* Gives `from` itself on the owner's side, and its copy on the other. A NULL stays NULL. */
void *message_carry(struct message *message, const void *from, size_t size);
const char *message_carry_text(struct message *message, const char *text);
#define CARRY(message, pointer, count)                                                             \
    ((pointer) = message_carry(message, pointer, sizeof *(pointer) * (size_t)(count)))

/* Calls carry(message, data) on each rank, with the sending in between. */
tyto_status broadcast_message(tyto_context *context, int owner, struct arena *arena,
                              void (*carry)(struct message *, void *), void *data);

#endif
