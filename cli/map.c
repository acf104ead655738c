#include "inputs.h"

#include "live/capture.h"
#include "live/server.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define LIVE_INTERVAL_S 0.1
#define LIVE_AVERAGE_S 0.5

static tyto_map_options options;
static const struct flags flags = {tyto_map_table, .target = &options};

static const struct command command = {
    .name = "map",
    .usage =
        "INPUT... --array A --distance M [-o DIR]\n\n"
        "Finds the sources in each band. An INPUT is a multichannel audio file, a folder of mono\n"
        "files, a video, MATLAB, NumPy, UFF, a table of samples, or HDF5, also as Acoular, "
        "AcouPipe\n"
        "or the AIAA benchmarks write it. - is standard input.",
    .flags = (const struct flags *const[]){&flags, &input_flags, &join_flags, &device_flags,
                                           &line_format_flags, &serve_flags, &overwrite_flags,
                                           &thread_flags, NULL},
    .most_operands = INT_MAX,
};

static void choose_interval(bool is_device) {
    if (options.interval_s > 0 || options.transients) {
        return;
    }
    bool moves = options.motion.velocity || options.motion.path || options.motion.rpm != 0 ||
                 options.find_velocity || options.find_rpm || options.tacho;
    bool tells_lines = session.live && session.format == FORMAT_LINES;
    if (!moves && (server_is_wanted() || (is_device && tells_lines) || options.average_s > 0)) {
        options.interval_s = LIVE_INTERVAL_S;
        if (!(options.average_s > 0)) {
            options.average_s = LIVE_AVERAGE_S;
        }
    } else if (tells_lines || server_is_wanted()) {
        options.interval_s = 1;
    }
}

static void wait_for_view(void *user, double start_s) {
    (void)user;
    keep_pace(start_s);
}

static bool show_view(void *user, const char *line) {
    (void)user;
    server_tell(line);
    return true;
}

static bool ignore_line(void *user, const char *line) {
    (void)user, (void)line;
    return true;
}

int run_map(int argc, char **argv) {
    options = tyto_map_defaults();
    int count = parse_command_line(&command, argc, argv);
    const tyto_input *inputs = describe_inputs(command.name, &count, argv);
    tyto_context *context = session_begin();
    open_device(context, &options.array);
    choose_interval(inputs->read != NULL);
    options.on_line = session.format == FORMAT_LINES ? session_line : NULL;
    if (server_is_wanted()) {
        options.before_view = wait_for_view;
        options.on_view = show_view;
        bool is_quiet = !format_is_given() && (!session.live || isatty(STDOUT_FILENO));
        if (is_quiet) {
            options.on_line = ignore_line;
        }
        server_start(MAP_PAGE);
    }

    tyto_map_result *result = NULL;
    tyto_status status = tyto_map_inputs(context, inputs, count, &options, &result);
    if (result) {
        status = session_defer(context, status);
    }
    if (status == TYTO_OK && !options.on_line) {
        char *text = NULL;
        status = tyto_map_text(context, result, session.format, &text);
        session_print(text);
    }
    tyto_map_destroy(result);
    server_stop();
    bool is_whole = capture_close();
    int exit_status = session_end(context, command.name, status);
    return is_whole ? exit_status : EXIT_FAILURE;
}
