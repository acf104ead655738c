#include "session.h"

#include <math.h>

static tyto_scene_simulation simulation;
static const char *folder;
static struct numbers sources = {.least = 1, .most = 2}, reverberation = {.least = 1, .most = 2},
                      snr = {.least = 1, .most = 2};

static const struct flag flags[] = {
    {"sounds", "DIR", "a folder of clips for each class, and noise/", read_string,
     &simulation.sounds, NULL},
    {"output", "DIR", "for mix/, images/ and labels/", read_string, &folder, NULL},
    {"scenes", "N", "default: 10", read_count, &simulation.scenes, NULL},
    {"seconds", "S", "of each; default: 4", read_positive, &simulation.seconds, NULL},
    {"sources", "N[,N]", "one count or a range; default: 1,5", read_numbers, &sources, NULL},
    {"reverberation", "S[,S]", "by Sabine's formula; default: 0.2,0.6", read_numbers,
     &reverberation, NULL},
    {"snr", "DB[,DB]", "over the diffuse noise; default: 6,30", read_numbers, &snr, NULL},
    {"still", NULL, "no source moves", read_switch, &simulation.still, NULL},
    {"wide", NULL, "more varied rooms, and microphones with flaws", read_switch, &simulation.wide,
     NULL},
    {"seed", "N", "default: 0", read_seed, &simulation.seed, NULL},
    {0},
};

static const struct command command = {
    .name = "simulate scene",
    .usage =
        "--sounds DIR -o DIR\n\n"
        "Puts clips into random rooms, and writes each mixture with its sources' images and DCASE\n"
        "labels. The default array is tetra.",
    .tables = (const struct flag *const[]){flags, array_flags, baffle_flags, overwrite_flags,
                                           thread_flags, NULL},
    .least_operands = 0,
    .most_operands = 0,
};

static const double *range_of(struct numbers *numbers) {
    numbers->value[1] = numbers->value[numbers->count > 1];
    return numbers->count > 0 ? numbers->value : NULL;
}

int run_simulate_scene(int argc, char **argv) {
    parse_command_line(&command, argc, argv);
    simulation.sources = range_of(&sources);
    simulation.reverberation_s = range_of(&reverberation);
    simulation.snr_db = range_of(&snr);
    if (sources.value[0] != floor(sources.value[0]) ||
        sources.value[1] != floor(sources.value[1])) {
        usage_error(command.name, "--sources takes whole numbers");
    }
    tyto_context *context = session_begin();
    simulation.array = session.array;
    return session_end(context, command.name, tyto_simulate_scenes(context, &simulation, folder));
}
