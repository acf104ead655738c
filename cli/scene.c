#include "inputs.h"

#include "live/capture.h"
#include "live/play.h"
#include "live/scene_sink.h"
#include "live/server.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static tyto_scene_options options;
static const struct flags flags = {tyto_scene_table, .target = &options};

static const struct command command = {
    .name = "scene",
    .usage =
        "INPUT... --array A [-o DIR]\n\n"
        "Separates the sounds round an array of 2 to 32 microphones, and gives their classes,\n"
        "times and directions. An INPUT is a multichannel audio file, a folder of mono files,\n"
        "a video, HDF5, MATLAB, NumPy, UFF or a table of samples, or - for standard input.",
    .flags = (const struct flags *const[]){&flags, &input_flags, &join_flags, &device_flags,
                                           &line_format_flags, &serve_flags, &play_flags,
                                           &overwrite_flags, &thread_flags, NULL},
    .most_operands = INT_MAX,
};

/* Whoever watches or listens to a live input does not want to wait for it. */
static void go_live(tyto_context *context, int inputs) {
    options.low_latency |= session.live && !options.model;
    if (play_is_wanted() && (inputs > 1 || format_is_given())) {
        usage_error(command.name, "--play takes one input, and prints no --format");
    }
    if (play_is_wanted()) {
        play_check(context, options.model);
    }
    connect_scene_sink(&options);
}

int run_scene(int argc, char **argv) {
    int count = parse_command_line(&command, argc, argv);
    const tyto_input *inputs = describe_inputs(command.name, &count, argv);
    tyto_context *context = session_begin();
    bool prints_lines = session.format == FORMAT_LINES && !play_is_wanted() &&
                        !(server_is_wanted() && !format_is_given() && isatty(STDOUT_FILENO));
    options.on_line = prints_lines ? session_line : NULL;
    if (play_is_wanted() || server_is_wanted()) {
        go_live(context, count);
    }
    open_device(context, &options.array);
    if (server_is_wanted()) {
        server_start(SCENE_PAGE);
    }
    tyto_scene_result *result = NULL;
    tyto_status status = tyto_scene_inputs(context, inputs, count, &options, &result);
    if (result) {
        status = session_defer(context, status);
    }
    if (status == TYTO_OK && !prints_lines && !play_is_wanted()) {
        char *text = NULL;
        status = tyto_scene_text(
            context, result, session.format == FORMAT_LINES ? TYTO_FORMAT_TABLE : session.format,
            &text);
        session_print(text);
    }
    tyto_scene_destroy(result);
    play_end();
    server_stop();
    bool is_whole = capture_close();
    int exit_status = session_end(context, command.name, status);
    return is_whole ? exit_status : EXIT_FAILURE;
}
