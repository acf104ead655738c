/* Errors, warnings and progress, from the library's side. */
#ifndef TYTO_BASE_CONTEXT_H
#define TYTO_BASE_CONTEXT_H

#include "base/settings.h"
#include "tyto/context.h"

enum { MESSAGE_SIZE = 1024, MAX_WARNINGS = 40 };

struct warning_list {
    int count;
    char message[MAX_WARNINGS][MESSAGE_SIZE];
    char caveat[MAX_WARNINGS][MESSAGE_SIZE]; /* the same for a reader who cannot change settings */
};

struct tyto_context {
    int threads;
    tyto_team communicator;
    bool overwrite;
    struct speller speller;
    char error[MESSAGE_SIZE];
    struct warning_list warnings; /* of the current call */
    struct warning_list told;     /* those that were last forgotten */
    tyto_warning_callback on_warning;
    void *warning_user;
    tyto_warning_callback on_note;
    void *note_user;
    char note[MESSAGE_SIZE]; /* the last of the current call */
    tyto_progress_callback on_progress;
    void *progress_user;
    tyto_program_callback run_program;
    void *program_user;
    struct arena settings; /* It holds what options that were read from text point to. */
};

/* Every public call starts here. */
void context_begin(tyto_context *context);
void context_set_error(tyto_context *context, const char *format, ...) PRINTF_LIKE(2);
/* Says each distinct message once per call, and at most MAX_WARNINGS of them. */
void context_warn(tyto_context *context, const char *format, ...) PRINTF_LIKE(2);
/* Keeps only the first ones. Should the others come again, the caller is not told twice. */
void context_forget_warnings(tyto_context *context, int kept);
/* Tells the caller of something that is no part of the results. */
void context_notify(tyto_context *context, const char *format, ...) PRINTF_LIKE(2);
/* Says nothing if the last note was the same. */
void context_note(tyto_context *context, const char *format, ...) PRINTF_LIKE(2);
/* Returns TYTO_CANCELLED if the caller asks to stop. */
tyto_status context_progress(tyto_context *context, const char *stage, double done);

#define FAIL(context, status, ...) (context_set_error(context, __VA_ARGS__), (status))
#define BAD_INPUT(context, ...) FAIL(context, TYTO_BAD_INPUT, __VA_ARGS__)
#define BAD_ARGUMENT(context, ...) FAIL(context, TYTO_BAD_ARGUMENT, __VA_ARGS__)
#define NO_MEMORY(context) FAIL(context, TYTO_NO_MEMORY, "out of memory")

#define TRY(call)                                                                                  \
    do {                                                                                           \
        tyto_status tried = (call);                                                                \
        if (tried != TYTO_OK) {                                                                    \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif
