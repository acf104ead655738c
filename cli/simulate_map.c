#include "session.h"

#include <math.h>

static tyto_simulation simulation;
static tyto_dataset_options dataset;
static tyto_recording_options recording = {.noise_db = -INFINITY};
static const char *path;

static const struct flags output_flags = {
    OWN_TABLE({"output", "FILE", "a data set (.h5), or a recording (.h5 or .wav)",
               .type = TYTO_OPTION_OUTPUT}),
    .target = &path};
static const struct flags flags = {tyto_simulation_table, .target = &simulation};
static const struct flags dataset_flags = {tyto_dataset_table, &dataset, "A data set:"};
static const struct flags recording_flags = {tyto_recording_table, &recording, "A recording:"};

static const struct command command = {
    .name = "simulate map",
    .usage =
        "-o FILE [--source X,Y ...]\n\n"
        "Writes random cases of one to ten sources as an AcouPipe data set or, with --source, a\n"
        "recording of the sources that you place. The default array is vogel64.",
    .flags = (const struct flags *const[]){&output_flags, &flags, &overwrite_flags, &thread_flags,
                                           &dataset_flags, &recording_flags, NULL},
    .least_operands = 0,
    .most_operands = 0,
};

int run_simulate_map(int argc, char **argv) {
    parse_command_line(&command, argc, argv);
    bool placed = recording.source_count > 0;
    if (!path) {
        usage_error(command.name, "give the file to write with -o");
    }
    if (placed && any_given(&dataset_flags)) {
        usage_error(command.name, "--%s is for a data set, which has no --source",
                    any_given(&dataset_flags));
    }
    if (!placed && any_given(&recording_flags)) {
        usage_error(command.name, "--%s is for a recording, which needs --source",
                    any_given(&recording_flags));
    }
    tyto_context *context = session_begin();
    return session_end(context, command.name,
                       placed ? tyto_simulate_recording(context, &simulation, &recording, path)
                              : tyto_simulate_dataset(context, &simulation, &dataset, path));
}
