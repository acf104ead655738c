#include "training.h"

static tyto_map_training training;
static const struct flags flags = {tyto_map_training_table, .target = &training};

static const struct command command = {
    .name = "train map",
    .usage = "--array A -o DIR\n\n"
             "Trains a model for 'tyto map --method transformer' on cases that it simulates. The "
             "presets\n"
             "are default, eigenmodes, small and paper.",
    .flags =
        (const struct flags *const[]){&flags, &train_flags, &overwrite_flags, &thread_flags, NULL},
    .least_operands = 0,
    .most_operands = 0,
};

int run_train_map(int argc, char **argv) {
    parse_command_line(&command, argc, argv);
    tyto_context *context = session_begin();
    tyto_train_summary summary;
    tyto_status status = tyto_train_map(context, &training, &train_options, &summary);
    return training_end(context, command.name, status, &summary);
}
