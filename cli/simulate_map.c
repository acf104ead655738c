#include "session.h"

#include <math.h>
#include <string.h>

enum { MAX_SOURCES = 64 };
#define USUAL_LEVEL_DB 80.0

static tyto_simulation simulation;
static tyto_dataset_options dataset;
static tyto_placed_source sources[MAX_SOURCES];
static tyto_recording_options recording = {.sources = sources, .noise_db = -INFINITY};
static const char *path;
static struct numbers hertz = {.least = 1, .most = MAX_LISTED},
                      helmholtz = {.least = 1, .most = MAX_LISTED},
                      velocity = {.least = 3, .most = 3}, rpm = {.least = 1, .most = 2},
                      hub = {.least = 2, .most = 2}, room = {.least = 6, .most = 6};

static bool read_source(const struct flag *flag, const char *text) {
    bool knocks = strcmp(flag->name, "knock") == 0;
    struct numbers given = {.least = 2 + knocks, .most = 4 + knocks};
    given.value[2 + knocks] = USUAL_LEVEL_DB;
    if (recording.source_count == MAX_SOURCES || !parse_numbers(text, &given)) {
        return false;
    }
    sources[recording.source_count++] =
        (tyto_placed_source){.x_m = given.value[0],
                             .y_m = given.value[1],
                             .level_db = given.value[2 + knocks],
                             .tone_hz = given.value[3 + knocks],
                             .knock_s = knocks ? given.value[2] : 0,
                             .fixed = strcmp(flag->name, "fixed") == 0};
    return !knocks || given.value[2] > 0;
}

static bool read_distance(const struct flag *flag, const char *text) {
    simulation.distance_m = INFINITY;
    return strcmp(text, "inf") == 0 || read_double(flag, text);
}

static const struct flag flags[] = {
    {"output", "FILE", "a data set (.h5), or a recording (.h5 or .wav)", read_string, &path, NULL},
    {"distance", "M|inf", "z of the sources; default: one aperture; inf makes X,Y angles",
     read_distance, &simulation.distance_m, NULL},
    {"speed-of-sound", "M/S", "default: 343", read_positive, &simulation.speed_of_sound, NULL},
    {"responses", "FILE", "measured responses in MIRACLE's layout", read_string,
     &simulation.responses, NULL},
    {"seed", "N", "default: 0", read_seed, &simulation.seed, NULL},
    {"cases", "N", "data set: its size; default: 100", read_count, &dataset.cases, NULL},
    {"mode", "", "data set: default: wishart", read_choice, &dataset.mode,
     tyto_simulation_mode_names},
    {"domain", "", "data set: its departures from the ideal; default: paper", read_choice,
     &dataset.domain, tyto_domain_names},
    {"he", "HE,...", "data set: Helmholtz numbers; default: 2.1875,4.0625,8.125", read_numbers,
     &helmholtz, NULL},
    {"freq", "HZ,...", "data set: frequencies, in their place", read_numbers, &hertz, NULL},
    {"source", "X,Y[,DB[,HZ]]",
     "recording: white noise or a tone; default: 80 dB SPL; may be repeated", read_source, NULL,
     NULL},
    {"knock", "X,Y,S[,DB[,HZ]]",
     "recording: one at that time, with that exposure level; may be repeated", read_source, NULL,
     NULL},
    {"fixed", "X,Y[,DB[,HZ]]",
     "recording: one that keeps still while the others move; may be repeated", read_source, NULL,
     NULL},
    {"velocity", "VX,VY,VZ", "recording: the sources pass by, in m/s", read_numbers, &velocity,
     NULL},
    {"path", "FILE", "recording: they follow this table of t, x, y and z", read_string,
     &recording.motion.path, NULL},
    {"rpm", "R[,LAST]", "recording: they turn about z, from +x towards +y", read_numbers, &rpm,
     NULL},
    {"hub", "X,Y", "recording: of that turn; default: 0,0", read_numbers, &hub, NULL},
    {"with-tacho", NULL, "recording: a last channel pulses once a turn", read_switch,
     &recording.with_tacho, NULL},
    {"room", "X0,X1,Y0,Y1,Z0,Z1", "recording: the walls of a room", read_numbers, &room, NULL},
    {"reverberation", "S", "recording: that room's; default: 0.5", read_positive,
     &recording.reverberation_s, NULL},
    {"noise", "DB", "recording: each microphone's own noise; default: none", read_double,
     &recording.noise_db, NULL},
    {"seconds", "S", "recording: default: 5", read_positive, &recording.seconds, NULL},
    {"rate", "HZ", "recording: default: 48000", read_positive, &recording.rate_hz, NULL},
    {0},
};

static const struct command command = {
    .name = "simulate map",
    .usage =
        "-o FILE [--source X,Y ...]\n\n"
        "Writes random cases of one to ten sources as an AcouPipe data set or, with --source, a\n"
        "recording of the sources that you place. The default array is vogel64.",
    .tables = (const struct flag *const[]){array_flags, baffle_flags, flags, overwrite_flags,
                                           thread_flags, NULL},
    .least_operands = 0,
    .most_operands = 0,
};

int run_simulate_map(int argc, char **argv) {
    parse_command_line(&command, argc, argv);
    bool placed = recording.source_count > 0;
    if (!path) {
        usage_error(command.name, "give the file to write with -o");
    }
    if (hertz.count > 0 && helmholtz.count > 0) {
        usage_error(command.name, "give --he or --freq, not both");
    }
    if (placed &&
        (dataset.cases || dataset.mode || dataset.domain || hertz.count || helmholtz.count)) {
        usage_error(
            command.name,
            "--cases, --mode, --domain, --he and --freq are for data sets, which have no --source");
    }
    static tyto_point tempo, axis;
    recording.motion.velocity = point_of(&velocity, &tempo);
    recording.motion.hub = point_of(&hub, &axis);
    recording.motion.rpm = rpm.value[0];
    recording.last_rpm = rpm.value[1];
    recording.room = room.count > 0 ? room.value : NULL;
    if (!placed &&
        (recording.seconds + recording.rate_hz + recording.reverberation_s > 0 ||
         isfinite(recording.noise_db) || velocity.count + rpm.count + hub.count + room.count > 0 ||
         recording.motion.path || recording.with_tacho)) {
        usage_error(command.name, "--noise, --seconds, --rate, motion and rooms are for a "
                                  "recording, which needs --source");
    }
    tyto_context *context = session_begin();
    simulation.array = session.array;
    dataset.helmholtz = helmholtz.count > 0;
    dataset.frequencies = dataset.helmholtz ? helmholtz.value : hertz.value;
    dataset.frequency_count = helmholtz.count + hertz.count;
    return session_end(context, command.name,
                       placed ? tyto_simulate_recording(context, &simulation, &recording, path)
                              : tyto_simulate_dataset(context, &simulation, &dataset, path));
}
