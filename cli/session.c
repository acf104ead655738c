#include "session.h"

#include "programs.h"
#include "ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define REDRAW_SECONDS 0.2
/* Signals within this time are one request: timeout signals the process, and then its group. */
#define SAME_SIGNAL_SECONDS 1.0
enum { BAR_WIDTH = 30, STAGE_SIZE = 64, ERROR_SIZE = 1024 };

struct session session;

static const char *const format_names[] = {"table", "csv", "json", NULL};

static const char *const line_format_names[] = {"table", "csv", "json", "jsonl", NULL};

const struct flags line_format_flags = {
    OWN_TABLE({"format", NULL, "that of standard output; default: table, or jsonl for a live input",
               .type = TYTO_OPTION_CHOICE, .choices = line_format_names}),
    &session.format, "The command:"};
const struct flags format_flags = {OWN_TABLE({"format", NULL, "that of standard output",
                                              .type = TYTO_OPTION_CHOICE, .choices = format_names}),
                                   &session.format, "The command:"};
const struct flags overwrite_flags = {
    OWN_TABLE({"overwrite", NULL, "replace files that tyto did not write, or that have changed",
               .type = TYTO_OPTION_SWITCH}),
    .target = &session.overwrite};
const struct flags thread_flags = {
    OWN_TABLE({"threads", "N", "default: OMP_NUM_THREADS, or the cores available",
               .type = TYTO_OPTION_INTEGER, .low = 1, .high = INT_MAX}),
    .target = &session.threads};

bool format_is_given(void) {
    return any_given(&line_format_flags) != NULL;
}

static atomic_bool interrupted, stopping;
static _Atomic double first_signal_s; /* 0 until there is one */
static int print_error;
static char partial_failure[ERROR_SIZE];
/* A note waits until the work goes on, so that one about the saved results follows the table. */
static char waiting_note[ERROR_SIZE];
static struct {
    bool wanted, shown;
    char stage[STAGE_SIZE];
    double stage_began, done_then, drawn;
} bar;

double clock_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void clear_bar(void) {
    if (bar.shown) {
        fputs("\r\033[K", stderr);
        bar.shown = false;
    }
}

/* The first signal stops the work cleanly: a live input ends, and the rest of the work is done. A
 * later one ends the process at once, but for the hang-ups that a closing terminal may repeat. */
static void on_signal(int number) {
    int saved = errno;
    double now = clock_seconds(), first = 0;
    if (atomic_compare_exchange_strong(&first_signal_s, &first, now)) {
        int nothing = session.live ? open("/dev/null", O_RDONLY) : -1;
        interrupted = nothing < 0 || dup2(nothing, STDIN_FILENO) < 0;
        stopping = true;
    } else if (number != SIGHUP && now > first + SAME_SIGNAL_SECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = saved;
}

bool session_is_stopping(void) {
    return stopping;
}

static void print_waiting_note(void) {
    if (waiting_note[0]) {
        clear_bar();
        fprintf(stderr, "tyto: note: %s\n", waiting_note);
        waiting_note[0] = '\0';
    }
}

static void on_note(void *user, const char *message) {
    (void)user;
    print_waiting_note();
    snprintf(waiting_note, sizeof waiting_note, "%s", message);
}

static void on_warning(void *user, const char *message) {
    (void)user;
    print_waiting_note();
    clear_bar();
    fprintf(stderr, "tyto: warning: %s\n", message);
}

static bool on_progress(void *user, const char *stage, double done) {
    (void)user;
    print_waiting_note();
    double time = clock_seconds();
    /* A stage keeps its first word while its details change. */
    if (strncmp(stage, bar.stage, strcspn(stage, " ")) != 0 || done < bar.done_then) {
        snprintf(bar.stage, sizeof bar.stage, "%s", stage);
        bar.stage_began = time;
        bar.done_then = done;
    }
    if (bar.wanted && time > bar.drawn + REDRAW_SECONDS) {
        fprintf(stderr, "\r%s [%-*.*s] %3.0f %%", stage, BAR_WIDTH, (int)(done * BAR_WIDTH),
                "##############################", 100 * done);
        if (time > bar.stage_began + 1 && done > bar.done_then) {
            long left = (long)((time - bar.stage_began) * (1 - done) / (done - bar.done_then));
            fprintf(stderr, ", %ld:%02ld:%02ld left", left / 3600, left / 60 % 60, left % 60);
        }
        fputs("\033[K", stderr);
        bar.shown = true;
        bar.drawn = time;
    }
    return !interrupted;
}

tyto_context *session_begin(void) {
    tyto_context *context = command_context();
    mpi_join(context, session.shared);
    bar.wanted = isatty(STDERR_FILENO) && !session.live && mpi_is_root();
    bar.drawn = clock_seconds();
    tyto_context_set_threads(context, session.threads);
    tyto_context_set_overwrite(context, session.overwrite);
    tyto_context_on_warning(context, on_warning, NULL);
    tyto_context_on_note(context, on_note, NULL);
    tyto_context_on_progress(context, on_progress, NULL);
    tyto_context_on_program(context, run_program, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* nohup has asked to ignore hang-ups. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        sigaction(SIGHUP, &action, NULL);
    }
    /* A closed pipe or a size limit then fails a write, which leaves no temporary file behind. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return context;
}

void session_print(char *text) {
    clear_bar();
    if (text && mpi_is_root() && (fputs(text, stdout) < 0 || fflush(stdout) != 0)) {
        print_error = errno;
    }
    tyto_text_free(text);
}

bool session_line(void *user, const char *line) {
    (void)user;
    clear_bar();
    if (puts(line) < 0 || fflush(stdout) != 0) {
        print_error = errno;
    }
    return !print_error;
}

bool session_write(const void *bytes, size_t size) {
    if (fwrite(bytes, 1, size, stdout) != size || fflush(stdout) != 0) {
        print_error = errno;
    }
    return !print_error;
}

tyto_status session_defer(tyto_context *context, tyto_status status) {
    if (status != TYTO_OK) {
        snprintf(partial_failure, sizeof partial_failure, "%s", tyto_context_error(context));
    }
    return TYTO_OK;
}

int session_end(tyto_context *context, const char *command, tyto_status status) {
    print_waiting_note();
    clear_bar();
    if (print_error) {
        fprintf(stderr, "tyto: cannot write to standard output: %s\n", strerror(print_error));
    }
    if (status != TYTO_OK && !(print_error && status == TYTO_CANCELLED)) {
        fprintf(stderr, "tyto: %s\n", tyto_context_error(context));
    } else if (partial_failure[0] && !print_error && mpi_is_root()) {
        fprintf(stderr, "tyto: %s\n", partial_failure);
    }
    if (status == TYTO_BAD_ARGUMENT) {
        fprintf(stderr, "Try 'tyto %s --help'.\n", command);
    }
    tyto_context_destroy(context);
    bool clean = status == TYTO_OK && !print_error;
    int exit_status = status == TYTO_BAD_ARGUMENT    ? EXIT_USAGE
                      : clean && !partial_failure[0] ? EXIT_SUCCESS
                                                     : EXIT_FAILURE;
    /* An interrupted training is agreed on by all, and its leader may still be saving. */
    bool paused = status == TYTO_CANCELLED && strncmp(command, "train", strlen("train")) == 0;
    mpi_leave(exit_status, clean || paused);
    return exit_status;
}
