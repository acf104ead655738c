/* The options of a scene analysis. */
#include "options/rows.h"

#include <string.h>

#define LATEST_S 1e7 /* The number of a frame at this time is well within an int. */

static bool read_voice(tyto_context *context, const tyto_option *option, const char *text,
                       void *priors) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || equals[1] == '\0') {
        return false;
    }
    tyto_voice voice = {.name =
                            arena_format(&context->settings, "%.*s", (int)(equals - text), text),
                        .path = arena_format(&context->settings, "%s", equals + 1)};
    return !context->settings.failed && append_item(context, option, priors, &voice);
}

#define OPTIONS tyto_scene_priors
#define PREFIX "priors."
const tyto_option tyto_priors_table[] = {
    {"classes", "A,B,...", "every object is one of these; dcase and speech name several",
     TEXT(classes)},
    {"only", "A,B,...", "leave sounds of other classes in the residual", TEXT(only)},
    {"sources", "N", "there are at most this many objects", INTEGER(sources),
     BETWEEN(1, 1e6, NULL)},
    {"speakers", "N", "there are this many talkers", INTEGER(speakers), BETWEEN(1, 1000, NULL)},
    {"voice", "NAME=FILE", "the talker of this clip gets this name",
     ITEMS(voices, voice_count, 0, 0), .most_items = 1000, .read = read_voice, .keyword = "voices"},
    {"at", "AZ,EL", "one object is in this direction", ITEMS(at, at_count, 1, 2),
     BETWEEN(-360, 360, "degrees")},
    {"ignore", "AZ,EL[,WIDTH]", "leave sound from there in the residual; default width: 40",
     ITEMS(ignore, ignore_count, 2, 3), BETWEEN(-360, 360, "degrees")},
    {"ignore-own", "AZ,EL[,WIDTH]", "the same for a direction that turns with the array",
     ITEMS(ignore_own, ignore_own_count, 2, 3), BETWEEN(-360, 360, "degrees")},
    {"orientation", "FILE", "time, yaw, pitch and roll of an array that turns", INPUT(orientation)},
    {END},
};
#undef OPTIONS
#undef PREFIX

#define OPTIONS tyto_scene_options
#define PREFIX ""
const tyto_option tyto_scene_table[] = {
    {GROUP(array, tyto_array_table)},
    {"output", "DIR", "write each input's audio, events and report there", OUTPUT(folder)},
    {"model", "FILE|deft-mamba", "a model from 'tyto train scene', or the paper's", INPUT(model)},
    {GROUP(priors, tyto_priors_table)},
    {"enhance", NULL, "also give each object beamformed, with less reverberation", SWITCH(enhance)},
    {"low-latency", NULL, "analyse causally, at most 0.25 s behind the input", SWITCH(low_latency)},
    {"start", "S", "skip the recording up to here", NUMBER(start_s), BETWEEN(0, LATEST_S, "s")},
    {"stop", "S", "skip the recording from here on; it also ends a capture", NUMBER(stop_s),
     BETWEEN(1e-6, LATEST_S, "s")},
    {"pad", NULL, "make every object's file as long as the input", SWITCH(pad)},
    {"no-audio", NULL, "write no audio", SWITCH(no_audio), .keyword = "save_audio"},
    {"no-report", NULL, "leave out report.html", SWITCH(no_report)},
    {"no-report-audio", NULL, "leave the sound out of the report", SWITCH(no_report_audio),
     .hidden = true},
    {"cartesian", NULL, "list events in the official DCASE scorer's seven columns",
     SWITCH(cartesian)},
    {"callbacks", NULL, "what is told of the findings", ADDRESS(callbacks)},
    {END},
};
