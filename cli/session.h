/* What all commands share: their common options, the terminal, signals and the exit status. */
#ifndef TYTO_CLI_SESSION_H
#define TYTO_CLI_SESSION_H

#include "options.h"

struct session {
    int threads;
    tyto_format format;
    tyto_array_options array;
    struct channel_list channels, exclude;
};

extern struct session session;
extern const struct flag array_flags[], baffle_flags[], channel_flags[], format_flags[],
    thread_flags[];

/* Call once the options are read. Exits if memory runs out. */
tyto_context *session_begin(void);
/* Prints a result and frees it. */
void session_print(char *text);
/* Reports a failure, frees the context and gives the exit status. */
int session_end(tyto_context *context, const char *command, tyto_status status);

int run_map(int argc, char **argv);
int run_scene(int argc, char **argv);
int run_simulate_map(int argc, char **argv);
int run_simulate_scene(int argc, char **argv);
int run_train_map(int argc, char **argv);
int run_train_scene(int argc, char **argv);
int run_score_map(int argc, char **argv);
int run_score_scene(int argc, char **argv);

#endif
