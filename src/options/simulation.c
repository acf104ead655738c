/* The options of the simulations. */
#include "options/rows.h"
#include "scene/scene.h"

#include <math.h>
#include <string.h>

#define USUAL_LEVEL_DB 80.0 /* A source has this level unless it is given one. */

#define PREFIX ""
#define OPTIONS tyto_simulation
const tyto_option tyto_simulation_table[] = {
    {GROUP(array, tyto_array_table), .without = "channels,trust-channels,exclude,speed-of-sound"},
    {"distance", "M|inf", "z of the sources; default: one aperture; inf makes X,Y angles",
     NUMBER(distance_m), METRES, .may_be_infinite = true},
    {"speed-of-sound", "M/S", "the speed of sound; default: 343", NUMBER(speed_of_sound),
     SPEED_OF_SOUND},
    {"responses", "FILE", "measured responses in MIRACLE's layout", INPUT(responses)},
    {"seed", "N", "the seed of the random numbers; default: 0", SEED(seed)},
    {END},
};
#undef OPTIONS

static bool read_helmholtz(tyto_context *context, const tyto_option *option, const char *text,
                           void *structure) {
    ((tyto_dataset_options *)structure)->helmholtz = true;
    return read_by_type(context, option, text, structure);
}

#define OPTIONS tyto_dataset_options
const tyto_option tyto_dataset_table[] = {
    {"cases", "N", "the number of cases; default: 100", INTEGER(cases), BETWEEN(1, 1e7, NULL)},
    {"mode", NULL, "how the matrices are made; default: wishart",
     CHOICE(mode, tyto_simulation_mode_names)},
    {"domain", NULL, "the cases' departures from the ideal; default: paper",
     CHOICE(domain, tyto_domain_names)},
    {"freq", "HZ,...", "the frequencies in hertz", LIST(frequencies, frequency_count),
     .excludes = "he"},
    {"he", "HE,...", "the frequencies as Helmholtz numbers; default: 2.1875,4.0625,8.125",
     LIST(frequencies, frequency_count), .read = read_helmholtz},
    {END},
};
#undef OPTIONS

/* A knock has its time after x and y, and so needs one number more than the others. */
static bool read_source(tyto_context *context, const tyto_option *option, const char *text,
                        void *options) {
    int level = option->least;
    bool knocks = level > 2;
    double given[5] = {0};
    given[level] = USUAL_LEVEL_DB;
    if (!read_numbers(text, option->least, option->most, given) || (knocks && given[2] <= 0)) {
        return false;
    }
    return append_item(context, option, options,
                       &(tyto_placed_source){.x_m = given[0],
                                             .y_m = given[1],
                                             .level_db = given[level],
                                             .tone_hz = given[level + 1],
                                             .knock_s = knocks ? given[2] : 0,
                                             .fixed = strcmp(option->name, "fixed") == 0});
}

static bool read_rates_of_turn(tyto_context *context, const tyto_option *option, const char *text,
                               void *structure) {
    (void)context, (void)option;
    tyto_recording_options *options = structure;
    double given[2] = {0};
    int count = read_numbers(text, 1, 2, given);
    options->motion.rpm = given[0];
    options->last_rpm = given[1];
    return count > 0;
}

#define OPTIONS tyto_recording_options
const tyto_option tyto_recording_table[] = {
    {"source", "X,Y[,DB[,HZ]]", "a source of white noise or a tone; default: 80 dB SPL",
     ITEMS(sources, source_count, 2, 4), .read = read_source, .keyword = "sources"},
    {"knock", "X,Y,S[,DB[,HZ]]", "a knock at that time, with that exposure level",
     ITEMS(sources, source_count, 3, 5), .read = read_source, .keyword = "knocks"},
    {"fixed", "X,Y[,DB[,HZ]]", "a source that keeps still while the others move",
     ITEMS(sources, source_count, 2, 4), .read = read_source},
    {"velocity", "VX,VY,VZ", "the sources pass by, in m/s", POINTER(motion.velocity, 3, 3),
     VELOCITY},
    {"path", "FILE", "the sources follow this table of t, x, y and z", INPUT(motion.path),
     .keyword = "course"},
    {"rpm", "R[,LAST]", "the sources turn about z, from +x towards +y", NUMBER(motion.rpm), RPM,
     .read = read_rates_of_turn},
    {"hub", "X,Y", "the middle of the turn; default: 0,0", POINTER(motion.hub, 2, 2), METRES},
    {"with-tacho", NULL, "a last channel pulses once a turn", SWITCH(with_tacho)},
    {"room", "X0,X1,Y0,Y1,Z0,Z1", "the walls of a room", POINTER(room, 6, 6), METRES},
    {"reverberation", "S", "that room's reverberation time; default: 0.5", NUMBER(reverberation_s),
     BETWEEN(0.05, 3, "s")},
    {"noise", "DB", "each microphone's own noise; default: none", NUMBER(noise_db),
     BETWEEN(-1000, 200, "dB SPL"), .initial = -INFINITY},
    {"seconds", "S", "the length; default: 5", NUMBER(seconds), BETWEEN(1e-3, 1e6, "s")},
    {"rate", "HZ", "the rate of the samples; default: 48000", NUMBER(rate_hz),
     BETWEEN(1000, 1e6, "Hz")},
    {END},
};
#undef OPTIONS

/* One number is both ends. */
static bool read_range(tyto_context *context, const tyto_option *option, const char *text,
                       void *simulation) {
    if (!strchr(text, ',')) {
        text = arena_format(&context->settings, "%s,%s", text, text);
    }
    return text && read_by_type(context, option, text, simulation);
}

static bool read_source_counts(tyto_context *context, const tyto_option *option, const char *text,
                               void *structure) {
    const tyto_scene_simulation *simulation = structure;
    return read_range(context, option, text, structure) && is_int(simulation->sources[0]) &&
           is_int(simulation->sources[1]);
}

#define OPTIONS tyto_scene_simulation
const tyto_option tyto_scene_simulation_table[] = {
    {"sounds", "DIR", "a folder of clips for each class, and noise/", INPUT(sounds)},
    {"scenes", "N", "the number of scenes; default: 10", INTEGER(scenes), BETWEEN(1, 1e7, NULL)},
    {"seconds", "S", "the length of each; default: 4", NUMBER(seconds), BETWEEN(0.5, 60, "s")},
    {"sources", "N[,N]", "the whole number of sources, or a range; default: 1,5",
     POINTER(sources, 2, 2), BETWEEN(0, MAX_SLOTS, NULL), .read = read_source_counts},
    {"reverberation", "S[,S]", "the time by Sabine's formula, or a range; default: 0.2,0.6",
     POINTER(reverberation_s, 2, 2), BETWEEN(0.01, 3, "s"), .read = read_range},
    {"snr", "DB[,DB]", "the level over the diffuse noise, or a range; default: 6,30",
     POINTER(snr_db, 2, 2), BETWEEN(-40, 200, "dB"), .read = read_range},
    {"still", NULL, "no source moves", SWITCH(still)},
    {"wide", NULL, "more varied rooms, and microphones with flaws", SWITCH(wide)},
    {"seed", "N", "the seed of the random numbers; default: 0", SEED(seed)},
    {GROUP(array, tyto_array_table), .without = "channels,trust-channels,exclude,speed-of-sound"},
    {END},
};
