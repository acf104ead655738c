#include "session.h"

static tyto_array_options array;
static const char *folder;

static const struct flags array_flags = {
    OWN_TABLE({.type = TYTO_OPTION_GROUP,
               .table = tyto_array_table,
               .without = "baffle,channels,trust-channels,exclude,speed-of-sound"}),
    .target = &array};
static const struct flags flags = {
    OWN_TABLE(
        {"output", "DIR", "write score.json and the histograms there", .type = TYTO_OPTION_OUTPUT}),
    .target = &folder};

static const struct command command = {
    .name = "score map",
    .usage = "TRUTH.h5 SOURCES.csv [--array A]\n\n"
             "Gives the set loss and the level errors of the sources that 'tyto map' found in a "
             "data set.",
    .flags = (const struct flags *const[]){&array_flags, &flags, &format_flags, &overwrite_flags,
                                           &thread_flags, NULL},
    .least_operands = 2,
    .most_operands = 2,
};

int run_score_map(int argc, char **argv) {
    parse_command_line(&command, argc, argv);
    tyto_context *context = session_begin();
    tyto_map_score *score = NULL;
    tyto_status status = tyto_score_map(context, argv[0], argv[1], &array, &score);
    if (status == TYTO_OK && folder) {
        status = tyto_map_score_save(context, score, folder);
    }
    if (status == TYTO_OK) {
        char *text = NULL;
        status = tyto_map_score_text(context, score, session.format, &text);
        session_print(text);
    }
    tyto_map_score_destroy(score);
    return session_end(context, command.name, status);
}
