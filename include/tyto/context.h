/* Status codes, and the context through which every call reports. */
#ifndef TYTO_CONTEXT_H
#define TYTO_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tyto_status {
    TYTO_OK = 0,
    TYTO_BAD_INPUT,    /* a file is missing, damaged or does not fit the others */
    TYTO_BAD_ARGUMENT, /* an option is out of range, or a needed one is missing */
    TYTO_CANNOT_WRITE,
    TYTO_NO_MEMORY,
    TYTO_CANCELLED
} tyto_status;

typedef enum tyto_format { TYTO_FORMAT_TABLE, TYTO_FORMAT_CSV, TYTO_FORMAT_JSON } tyto_format;

/* Holds the last error, the callbacks and the thread count. Use it from one thread at a time. */
typedef struct tyto_context tyto_context;

/* The callbacks run on the thread that called the library. */
typedef void (*tyto_warning_callback)(void *user, const char *message);
/* `done` runs from 0 to 1 within a stage. Return false to cancel the call. */
typedef bool (*tyto_progress_callback)(void *user, const char *stage, double done);
/* Writes how messages are to name a setting, such as "distance_m" or "array.exclude", and the value
 * that is advised for it, if that is not NULL. Text that stays empty keeps the C name. */
typedef void (*tyto_spelling_callback)(void *user, const char *setting, const char *value,
                                       char *text, size_t size);
/* Runs the program arguments[0] without a shell, with its standard output and error on these
 * descriptors, and waits for it. The list ends in NULL. Return its exit status, or a negative
 * number if it cannot be started. */
typedef int (*tyto_program_callback)(void *user, const char *const *arguments, int output,
                                     int errors);

const char *tyto_version(void);

/* Returns NULL when memory runs out. Free with tyto_context_destroy. If a standard stream of the
 * process is closed, it is opened on /dev/null, so that nothing is printed into a result. */
tyto_context *tyto_context_create(void);
void tyto_context_destroy(tyto_context *context);

/* 0, the default, uses the cores available, or as many threads as OMP_NUM_THREADS says. */
void tyto_context_set_threads(tyto_context *context, int threads);
/* Lets results replace files that tyto did not write, or that have changed since. Otherwise such a
 * clash is TYTO_CANNOT_WRITE. Inputs are never replaced. */
void tyto_context_set_overwrite(tyto_context *context, bool overwrite);
void tyto_context_on_warning(tyto_context *context, tyto_warning_callback callback, void *user);
/* Notes say what is always true of a set-up, as that its array is flat, or that a report holds
 * sound. */
void tyto_context_on_note(tyto_context *context, tyto_warning_callback callback, void *user);
void tyto_context_on_progress(tyto_context *context, tyto_progress_callback callback, void *user);
void tyto_context_on_spelling(tyto_context *context, tyto_spelling_callback callback, void *user);
/* The library starts no program itself. With this callback it has ffprobe and ffmpeg run, to read
 * the sound of local video files and the like. Without it, such files are refused. */
void tyto_context_on_program(tyto_context *context, tyto_program_callback callback, void *user);

/* Several processes that make the same calls, as under MPI. Training then shares out each batch,
 * and only rank 0 writes. Mappings and scenes share out their inputs, and every rank gets the whole
 * result. If a call fails on one rank, the caller must end the others. */
typedef struct tyto_team {
    int rank, size;
    void *user;
    /* Leaves the sum over all ranks, of floats or doubles, on each. */
    void (*sum)(void *user, void *values, size_t count, bool doubles);
    void (*broadcast)(void *user, int root, void *bytes, size_t size);
} tyto_team;

void tyto_context_set_team(tyto_context *context, const tyto_team *team);

/* Why the last call failed. The context owns the text. */
const char *tyto_context_error(const tyto_context *context);

/* Frees text that the library returned. */
void tyto_text_free(char *text);

#ifdef __cplusplus
}
#endif
#endif
