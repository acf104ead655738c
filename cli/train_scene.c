#include "training.h"

static tyto_scene_training training;
static const struct flags flags = {tyto_scene_training_table, .target = &training};

static const struct command command = {
    .name = "train scene",
    .usage =
        "--sounds DIR -o DIR\n\n"
        "Trains a model for 'tyto scene --model'. The presets are default, deft-mamba, paper and\n"
        "seldnet. Without --array, the default one learns to serve any small array.",
    .flags =
        (const struct flags *const[]){&flags, &train_flags, &overwrite_flags, &thread_flags, NULL},
    .least_operands = 0,
    .most_operands = 0,
};

int run_train_scene(int argc, char **argv) {
    parse_command_line(&command, argc, argv);
    tyto_context *context = session_begin();
    tyto_train_summary summary;
    tyto_status status = tyto_train_scene(context, &training, &train_options, &summary);
    return training_end(context, command.name, status, &summary);
}
