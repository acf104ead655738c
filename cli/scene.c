#include "inputs.h"

#include <limits.h>

static tyto_scene_options options;

static tyto_direction anchors[MAX_LISTED];

static bool read_anchor(const struct flag *flag, const char *text) {
    (void)flag;
    struct numbers given = {.least = 1, .most = 2};
    if (options.priors.at_count == MAX_LISTED || !parse_numbers(text, &given)) {
        return false;
    }
    anchors[options.priors.at_count++] =
        (tyto_direction){.azimuth_deg = given.value[0], .elevation_deg = given.value[1]};
    options.priors.at = anchors;
    return true;
}

static const struct flag flags[] = {
    {"output", "DIR", "write each input's audio, events and report there", read_string,
     &options.folder, NULL},
    {"model", "FILE", "one from 'tyto train scene'", read_string, &options.model, NULL},
    {"classes", "A,B,...", "every object is one of these; dcase and speech name several",
     read_string, &options.priors.classes, NULL},
    {"only", "A,B,...", "leave sounds of other classes in the residual", read_string,
     &options.priors.only, NULL},
    {"sources", "N", "there are at most this many objects", read_count, &options.priors.sources,
     NULL},
    {"at", "AZ,EL", "one object is in this direction; may be repeated", read_anchor, NULL, NULL},
    {"orientation", "FILE", "time, yaw, pitch and roll of an array that turns", read_string,
     &options.priors.orientation, NULL},
    {"enhance", NULL, "also write each object beamformed, with less reverberation", read_switch,
     &options.enhance, NULL},
    {"low-latency", NULL, "analyse causally, at most 0.25 s behind the input", read_switch,
     &options.low_latency, NULL},
    {"speed-of-sound", "M/S", "default: 343", read_positive, &session.array.speed_of_sound, NULL},
    {"pad", NULL, "make every object's file as long as the input", read_switch, &options.pad, NULL},
    {"no-audio", NULL, "write no audio", read_switch, &options.no_audio, NULL},
    {"no-report", NULL, "leave out report.html", read_switch, &options.no_report, NULL},
    {"cartesian", NULL, "list events in the official DCASE scorer's seven columns", read_switch,
     &options.cartesian, NULL},
    {0},
};

static const struct command command = {
    .name = "scene",
    .usage =
        "INPUT... --array A [-o DIR]\n\n"
        "Separates the sounds round an array of 2 to 32 microphones, and gives their classes,\n"
        "times and directions. An INPUT is a multichannel audio file, a folder of mono files,\n"
        "HDF5, or - for standard input.",
    .tables =
        (const struct flag *const[]){array_flags, baffle_flags, channel_flags, input_flags, flags,
                                     line_format_flags, overwrite_flags, thread_flags, NULL},
    .least_operands = 1,
    .most_operands = INT_MAX,
};

int run_scene(int argc, char **argv) {
    int count = parse_command_line(&command, argc, argv);
    const tyto_input *inputs = describe_inputs(command.name, count, argv);
    tyto_context *context = session_begin();
    options.array = session.array;
    options.on_line = session.format == FORMAT_LINES ? session_line : NULL;
    tyto_scene_result *result = NULL;
    tyto_status status = tyto_scene_inputs(context, inputs, count, &options, &result);
    status = result ? session_defer(context, status) : status;
    if (status == TYTO_OK && !options.on_line) {
        char *text = NULL;
        status = tyto_scene_text(context, result, session.format, &text);
        session_print(text);
    }
    tyto_scene_destroy(result);
    return session_end(context, command.name, status);
}
