#include "training.h"

static tyto_scene_training training;

static const struct flag flags[] = {
    {"sounds", "DIR", "simulate scenes from a folder of clips per class", read_string,
     &training.sounds, NULL},
    {"validation-sounds", "DIR", "other clips of the same classes", read_string,
     &training.validation_sounds, NULL},
    {"rooms", "DIR", "measured responses to play the sounds through", read_string, &training.rooms,
     NULL},
    {"scenes", "N", "simulate only this many, again and again", read_count, &training.scenes, NULL},
    {"data", "DIR", "or learn from recordings, or from what 'simulate scene' wrote", read_string,
     &training.data, NULL},
    {"labels", "DIR", "their DCASE files, if those lie elsewhere", read_string, &training.labels,
     NULL},
    {0},
};

static const struct command command = {
    .name = "train scene",
    .usage = "--sounds DIR -o DIR\n\n"
             "Trains a model for 'tyto scene --model'. The presets are default, paper and seldnet. "
             "Without\n"
             "--array, the default one learns to serve any small array.",
    .tables = (const struct flag *const[]){flags, array_flags, baffle_flags, channel_flags,
                                           train_flags, overwrite_flags, thread_flags, NULL},
    .least_operands = 0,
    .most_operands = 0,
};

int run_train_scene(int argc, char **argv) {
    parse_command_line(&command, argc, argv);
    tyto_context *context = session_begin();
    training.array = session.array;
    tyto_train_summary summary;
    tyto_status status = tyto_train_scene(context, &training, &train_options, &summary);
    return training_end(context, command.name, status, &summary);
}
