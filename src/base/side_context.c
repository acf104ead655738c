#include "base/side_context.h"

#include "base/parallel.h"

#include <string.h>

struct kept_message {
    bool is_note;
    char text[MESSAGE_SIZE];
};

static void keep(struct side_context *side, bool is_note, const char *text) {
    struct kept_message message = {.is_note = is_note};
    format_into(message.text, sizeof message.text, "%s", text);
    vector_append(&side->messages, &message, sizeof message);
    side->has_given_up |= side->messages.failed;
}

static void keep_warning(void *user, const char *text) {
    keep(user, false, text);
}

static void keep_note(void *user, const char *text) {
    keep(user, true, text);
}

static bool relay_progress(void *user, const char *stage, double done) {
    struct side_context *side = user;
    if (parallel_on_calling_thread() && !*side->cancelled &&
        context_progress(side->owner, stage, done) != TYTO_OK) {
        *side->cancelled = true;
    }
    return !*side->cancelled && !side->has_given_up;
}

static void relay_spelling(void *user, const char *setting, const char *value, char *text,
                           size_t size) {
    struct side_context *side = user;
    if (parallel_on_calling_thread()) {
        side->owner->speller.spell(side->owner->speller.user, setting, value, text, size);
    } else {
        side->has_given_up = true;
    }
}

/* It is a copy of the owner, but for the callbacks and what is the owner's to release. */
void side_context_start(struct side_context *side, tyto_context *owner, _Atomic bool *cancelled) {
    *side = (struct side_context){.context = *owner, .owner = owner, .cancelled = cancelled};
    tyto_context *own = &side->context;
    own->threads = 1;
    own->settings = (struct arena){0};
    tyto_context_on_warning(own, keep_warning, side);
    tyto_context_on_note(own, keep_note, side);
    tyto_context_on_progress(own, relay_progress, side);
    tyto_context_on_spelling(own, owner->speller.spell ? relay_spelling : NULL, side);
    tyto_context_on_program(own, NULL, NULL);
}

void side_context_tell(const struct side_context *side) {
    tyto_context *owner = side->owner;
    const struct kept_message *message = side->messages.items;
    for (int i = 0; i < side->messages.count; i++, message++) {
        if (!message->is_note && owner->on_warning) {
            owner->on_warning(owner->warning_user, message->text);
        }
        if (message->is_note && owner->on_note && strcmp(owner->note, message->text) != 0) {
            owner->on_note(owner->note_user, message->text);
            memcpy(owner->note, message->text, sizeof owner->note);
        }
    }
}

void side_context_release(struct side_context *side) {
    vector_release(&side->messages);
}
