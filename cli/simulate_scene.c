#include "session.h"

static tyto_scene_simulation simulation;
static const char *folder;

static const struct flags output_flags = {
    OWN_TABLE(
        {"output", "DIR", "write mix/, images/ and labels/ there", .type = TYTO_OPTION_OUTPUT}),
    .target = &folder};
static const struct flags flags = {tyto_scene_simulation_table, .target = &simulation};

static const struct command command = {
    .name = "simulate scene",
    .usage =
        "--sounds DIR -o DIR\n\n"
        "Puts clips into random rooms, and writes each mixture with its sources' images and DCASE\n"
        "labels. The default array is tetra.",
    .flags =
        (const struct flags *const[]){&output_flags, &flags, &overwrite_flags, &thread_flags, NULL},
    .least_operands = 0,
    .most_operands = 0,
};

int run_simulate_scene(int argc, char **argv) {
    parse_command_line(&command, argc, argv);
    tyto_context *context = session_begin();
    return session_end(context, command.name, tyto_simulate_scenes(context, &simulation, folder));
}
