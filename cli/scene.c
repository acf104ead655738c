#include "session.h"

#include <limits.h>

static tyto_scene_options options;

static const struct flag flags[] = {
    {"output", "DIR", "write each input's audio, events and report there", read_string,
     &options.folder, NULL},
    {"model", "FILE", "one from 'tyto train scene'", read_string, &options.model, NULL},
    {"rate", "HZ", "for a file that states no sample rate", read_positive, &options.rate_hz, NULL},
    {"pad", NULL, "make every object's file as long as the input", read_switch, &options.pad, NULL},
    {"no-audio", NULL, "write no audio", read_switch, &options.no_audio, NULL},
    {"no-report", NULL, "leave out report.html", read_switch, &options.no_report, NULL},
    {"cartesian", NULL, "list events in the official DCASE scorer's seven columns", read_switch,
     &options.cartesian, NULL},
    {0},
};

static const struct command command = {
    "scene",
    "INPUT... --array A [-o DIR]\n\n"
    "Separates the sounds round an array of 3 to 8 microphones, and gives their classes, times "
    "and\n"
    "directions. An INPUT is a multichannel audio file, a folder of mono files, or HDF5.",
    (const struct flag *const[]){array_flags, baffle_flags, channel_flags, flags, format_flags,
                                 thread_flags, NULL},
    1,
    INT_MAX,
};

int run_scene(int argc, char **argv) {
    int inputs = parse_command_line(&command, argc, argv);
    tyto_context *context = session_begin();
    options.array = session.array;
    tyto_scene_result *result = NULL;
    tyto_status status =
        tyto_scene_files(context, (const char *const *)argv, inputs, &options, &result);
    if (status == TYTO_OK) {
        char *text = NULL;
        status = tyto_scene_text(context, result, session.format, &text);
        session_print(text);
    }
    tyto_scene_destroy(result);
    return session_end(context, command.name, status);
}
