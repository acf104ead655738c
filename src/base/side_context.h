/* A context for work on another thread, which must not call the caller back. It keeps the messages
 * for later, and gives up if it needs any other callback. */
#ifndef TYTO_BASE_SIDE_CONTEXT_H
#define TYTO_BASE_SIDE_CONTEXT_H

#include "base/context.h"
#include "base/vector.h"

struct side_context {
    tyto_context context;
    tyto_context *owner;
    _Atomic bool *cancelled; /* All that work for one owner share this. */
    struct vector messages;
    bool has_given_up; /* The work must then be done again, in the owner. */
};

/* Its work runs on one thread, within a parallel loop of the owner's thread. */
void side_context_start(struct side_context *side, tyto_context *owner, _Atomic bool *cancelled);
/* Tells the caller of the warnings and notes. Only the owner's thread may call it. */
void side_context_tell(const struct side_context *side);
void side_context_release(struct side_context *side);

#endif
