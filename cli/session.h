/* What all commands share: their common options, the terminal, signals and the exit status. */
#ifndef TYTO_CLI_SESSION_H
#define TYTO_CLI_SESSION_H

#include "options.h"

#define FORMAT_LINES ((tyto_format)(TYTO_FORMAT_JSON + 1))

struct session {
    int threads;
    tyto_format format; /* or FORMAT_LINES */
    bool overwrite;
    bool live;   /* the input is standard input or a device */
    bool shared; /* the command can share its work among processes */
};

extern struct session session;
extern const struct flags format_flags, line_format_flags, overwrite_flags, thread_flags;

bool format_is_given(void);

/* Call once the options are read. It gives the command's context. */
tyto_context *session_begin(void);
/* Prints a result and frees it. */
void session_print(char *text);
/* A tyto_line_callback that prints. */
bool session_line(void *user, const char *line);
bool session_write(const void *bytes, size_t size);
/* Whether a signal has asked to. Any thread may call it. */
bool session_is_stopping(void);
double clock_seconds(void);
/* For a call that gave a result although it failed in part: holds its error back for the end, and
 * gives TYTO_OK. */
tyto_status session_defer(tyto_context *context, tyto_status status);
/* Reports a failure, frees the context and gives the exit status. */
int session_end(tyto_context *context, const char *command, tyto_status status);

int run_map(int argc, char **argv);
int run_devices(int argc, char **argv);
int run_check(int argc, char **argv);
int run_scene(int argc, char **argv);
int run_simulate_map(int argc, char **argv);
int run_simulate_scene(int argc, char **argv);
int run_train_map(int argc, char **argv);
int run_train_scene(int argc, char **argv);
int run_score_map(int argc, char **argv);
int run_score_scene(int argc, char **argv);

#endif
