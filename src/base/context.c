#include "base/context.h"

#include "base/text.h"

#include <fcntl.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No call starts more threads than this. */
enum { MAX_THREADS = 256 };

const char *tyto_version(void) {
    return TYTO_VERSION;
}

/* Otherwise a file that is opened later would take the stream's number, and get what is printed. */
static void fill_closed_streams(void) {
    int descriptor = STDIN_FILENO;
    while (descriptor >= 0 && descriptor <= STDERR_FILENO) {
        descriptor = open("/dev/null", O_RDWR);
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
}

tyto_context *tyto_context_create(void) {
    fill_closed_streams();
    tyto_context *context = calloc(1, sizeof *context);
    if (context) {
        tyto_context_set_threads(context, 0);
        context->communicator.size = 1;
    }
    return context;
}

void tyto_context_destroy(tyto_context *context) {
    if (context) {
        arena_release(&context->settings);
        free(context);
    }
}

void tyto_context_set_threads(tyto_context *context, int threads) {
    context->threads = min_int(threads > 0 ? threads : omp_get_max_threads(), MAX_THREADS);
}

void tyto_context_set_overwrite(tyto_context *context, bool overwrite) {
    context->overwrite = overwrite;
}

void tyto_context_on_warning(tyto_context *context, tyto_warning_callback callback, void *user) {
    context->on_warning = callback;
    context->warning_user = user;
}

void tyto_context_on_note(tyto_context *context, tyto_warning_callback callback, void *user) {
    context->on_note = callback;
    context->note_user = user;
}

void tyto_context_on_progress(tyto_context *context, tyto_progress_callback callback, void *user) {
    context->on_progress = callback;
    context->progress_user = user;
}

void tyto_context_on_program(tyto_context *context, tyto_program_callback callback, void *user) {
    context->run_program = callback;
    context->program_user = user;
}

const char *tyto_context_error(const tyto_context *context) {
    return context->error;
}

void tyto_text_free(char *text) {
    free(text);
}

void context_begin(tyto_context *context) {
    context->error[0] = '\0';
    context->note[0] = '\0';
    context->warnings.count = context->told.count = 0;
}

void tyto_context_on_spelling(tyto_context *context, tyto_spelling_callback callback, void *user) {
    context->speller = (struct speller){.spell = callback, .user = user};
}

static void compose(const tyto_context *context, char message[MESSAGE_SIZE], const char *format,
                    va_list arguments) {
    char marked[MESSAGE_SIZE];
    struct text spelled = {0};
    format_list(marked, sizeof marked, format, arguments);
    spell_settings(&context->speller, marked, &spelled);
    format_into(message, MESSAGE_SIZE, "%s", spelled.failed ? marked : spelled.data);
    text_release(&spelled);
}

void context_set_error(tyto_context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(context, context->error, format, arguments);
    va_end(arguments);
}

static bool is_listed(const struct warning_list *list, const char *message) {
    for (int i = 0; i < list->count; i++) {
        if (strcmp(list->message[i], message) == 0) {
            return true;
        }
    }
    return false;
}

void context_forget_warnings(tyto_context *context, int kept) {
    context->told = context->warnings;
    context->warnings.count = kept;
}

void context_warn(tyto_context *context, const char *format, ...) {
    struct warning_list *list = &context->warnings;
    if (list->count == MAX_WARNINGS) {
        return;
    }
    char *message = list->message[list->count];
    va_list arguments;
    va_start(arguments, format);
    compose(context, message, format, arguments);
    va_end(arguments);
    if (is_listed(list, message)) {
        return;
    }
    char *caveat = list->caveat[list->count];
    va_start(arguments, format);
    format_list(caveat, MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    drop_advice(caveat, MESSAGE_SIZE);
    if (++list->count == MAX_WARNINGS) {
        format_into(message, MESSAGE_SIZE, "further warnings are not shown");
        format_into(caveat, MESSAGE_SIZE, "%s", message);
    }
    if (context->on_warning && !is_listed(&context->told, message)) {
        context->on_warning(context->warning_user, message);
    }
}

void context_notify(tyto_context *context, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    compose(context, message, format, arguments);
    va_end(arguments);
    if (context->on_warning) {
        context->on_warning(context->warning_user, message);
    }
}

void context_note(tyto_context *context, const char *format, ...) {
    char note[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    compose(context, note, format, arguments);
    va_end(arguments);
    if (context->on_note && strcmp(note, context->note) != 0) {
        context->on_note(context->note_user, note);
    }
    format_into(context->note, MESSAGE_SIZE, "%s", note);
}

tyto_status context_progress(tyto_context *context, const char *stage, double done) {
    if (context->on_progress && !context->on_progress(context->progress_user, stage, done)) {
        return FAIL(context, TYTO_CANCELLED, "interrupted");
    }
    return TYTO_OK;
}
