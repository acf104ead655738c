/* Another program, which the caller of the library runs for it. */
#ifndef TYTO_IO_PROGRAM_H
#define TYTO_IO_PROGRAM_H

#include "base/arena.h"
#include "base/context.h"

enum { COMPLAINT_SIZE = 200 };

struct program_run {
    int status; /* This is its exit status, or negative if it could not be started. */
    int output; /* This descriptor reads what it printed, until the arena is released. */
    char complaint[COMPLAINT_SIZE + 1]; /* This is the first line of its errors, or empty. */
};

/* The context must have a callback for programs. `stage` names the work in its progress. */
tyto_status have_program_run(tyto_context *context, struct arena *arena, const char *stage,
                             const char *const *arguments, struct program_run *run);

#endif
