#include "run/scene/priors.h"

#include "input/bounds.h"
#include "input/sound_folder.h"
#include "input/voice_clip.h"
#include "io/json.h"
#include "io/series.h"

#include <strings.h>

/* Poses that leave more than this many seconds of a recording uncovered are warned of. */
#define UNCOVERED_S 1.0
/* Milliseconds make a table 1000 times too long. This factor lies midway, on a logarithmic scale.
 */
#define OVERLONG 30.0
/* A stream's length is not known, so a table is set against one of this many seconds. */
#define SHORT_STREAM_S 20.0

/* A cone is this many degrees wide by default, so that it holds a direction that is 20 degrees off,
 * as DCASE allows. */
#define USUAL_WIDTH_DEG 40.0

static bool is_called(const char *word, const char *name) {
    struct class_names dcase = dcase_classes();
    bool called =
        strcasecmp(word, name) == 0 || (strcasecmp(word, "speech") == 0 && is_speech(name));
    for (int i = 0; i < dcase.count && strcasecmp(word, "dcase") == 0; i++) {
        called |= strcmp(name, dcase.name[i]) == 0;
    }
    return called;
}

static tyto_status no_such_class(tyto_context *context, const tyto_scene_model *model,
                                 const char *setting, const char *word) {
    char names[MESSAGE_SIZE] = "";
    for (int i = 0; i < model->network->design.classes; i++) {
        size_t used = strlen(names);
        format_into(names + used, sizeof names - used, "%s%s", i > 0 ? ", " : "", model->label[i]);
    }
    return BAD_ARGUMENT(context, "%s: %s has no class '%s'; it has %s", setting, model->name, word,
                        names);
}

/* Without a list, all are chosen. */
static tyto_status choose_classes(tyto_context *context, struct arena *arena,
                                  const tyto_scene_model *model, const char *setting,
                                  const char *list, bool *chosen) {
    int classes = model->network->design.classes;
    for (int i = 0; i < classes; i++) {
        chosen[i] = !list;
    }
    for (char *rest = list ? arena_format(arena, "%s", list) : NULL; rest;) {
        char *word = strsep(&rest, ",");
        word += strspn(word, " ");
        bool known = false;
        for (int i = 0; i < classes; i++) {
            known |= is_called(word, model->label[i]);
            chosen[i] |= is_called(word, model->label[i]);
        }
        if (!known) {
            TRY(no_such_class(context, model, setting, word));
        }
    }
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}

static tyto_status read_anchors(tyto_context *context, const tyto_scene_priors *given,
                                struct priors *priors) {
    TRY(CHECK_BOUNDS(context,
                     {"the number of {@priors.at}", given->at_count, 1,
                      given->sources > 0 ? min_int(given->sources, MAX_SLOTS) : MAX_SLOTS, true}));
    priors->most_objects = given->sources;
    priors->anchors = given->at_count;
    for (int i = 0; i < given->at_count; i++) {
        const tyto_direction *at = &given->at[i];
        TRY(CHECK_BOUNDS(context,
                         {"the elevation of {@priors.at}", at->elevation_deg, -90, 90, false}));
        priors->anchor[i] = direction_of(at->azimuth_deg, at->elevation_deg);
    }
    return TYTO_OK;
}

static tyto_status read_cone(tyto_context *context, const tyto_cone *given, bool own,
                             struct ignored_cone *cone) {
    TRY(CHECK_BOUNDS(
        context,
        {own ? "the elevation of {@priors.ignore_own}" : "the elevation of {@priors.ignore}",
         given->axis.elevation_deg, -90, 90, false},
        {own ? "the width of {@priors.ignore_own}" : "the width of {@priors.ignore}",
         given->width_deg, 0, 360, false}));
    *cone = (struct ignored_cone){
        .axis = direction_of(given->axis.azimuth_deg, given->axis.elevation_deg),
        .width_deg = given->width_deg > 0 ? given->width_deg : USUAL_WIDTH_DEG,
        .turns_with_array = own};
    return TYTO_OK;
}

static tyto_status read_ignored(tyto_context *context, struct arena *arena,
                                const tyto_scene_priors *given, struct priors *priors) {
    int in_room = given->ignore_count, count = in_room + given->ignore_own_count;
    struct ignored_cone *cones = NEW(arena, struct ignored_cone, count);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < count; i++) {
        bool own = i >= in_room;
        const tyto_cone *cone = own ? &given->ignore_own[i - in_room] : &given->ignore[i];
        TRY(read_cone(context, cone, own, &cones[i]));
        for (int anchor = 0; anchor < priors->anchors && !own; anchor++) {
            if (angle_deg(priors->anchor[anchor], cones[i].axis) <= cones[i].width_deg / 2) {
                return BAD_ARGUMENT(context,
                                    "a direction of {@priors.at} lies within {@priors.ignore}");
            }
        }
    }
    priors->ignored_cones = count;
    priors->ignored = cones;
    return TYTO_OK;
}

static tyto_status read_voice(tyto_context *context, struct arena *arena,
                              const tyto_scene_model *model, tyto_voice given,
                              struct named_voice *voice) {
    if (!given.name || !given.name[0] || !given.path) {
        return BAD_ARGUMENT(context, "each of {@priors.voices} needs a name and a file");
    }
    for (const char *c = given.name; *c; c++) {
        if ((unsigned char)*c < ' ') {
            return BAD_ARGUMENT(context, "a name in {@priors.voices} has a control character");
        }
    }
    voice->name = valid_utf8(arena, given.name);
    if (!voice->name) {
        return NO_MEMORY(context);
    }
    return read_voice_clip(context, &model->speaker, given.path, voice->voice);
}

static tyto_status read_talkers(tyto_context *context, struct arena *arena,
                                const tyto_scene_model *model, const tyto_scene_priors *given,
                                struct priors *priors) {
    bool wants_speech = false;
    for (int i = 0; i < priors->classes; i++) {
        wants_speech |= priors->speech[i] && priors->possible[i] && priors->wanted[i];
    }
    const char *setting = given->speakers > 0 ? "{@priors.speakers}" : "{@priors.voices}";
    if ((given->speakers > 0 || given->voice_count > 0) && !wants_speech) {
        return BAD_ARGUMENT(context, "%s needs a class of speech among the wanted ones", setting);
    }
    if (given->voice_count > 0 && !model->network->design.steered) {
        return BAD_ARGUMENT(context,
                            "{@priors.voices} needs a model that hears voices, which %s "
                            "does not",
                            model->name);
    }
    if (given->sources > 0 && given->speakers > given->sources) {
        return BAD_ARGUMENT(context, "{@priors.speakers} must not exceed {@priors.sources}");
    }
    struct named_voice *voices = NEW(arena, struct named_voice, given->voice_count);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < given->voice_count; i++) {
        TRY(read_voice(context, arena, model, given->voices[i], &voices[i]));
    }
    priors->speakers = given->speakers;
    priors->voices = given->voice_count;
    priors->voice = voices;
    return TYTO_OK;
}

tyto_status read_priors(tyto_context *context, struct arena *arena, const tyto_scene_model *model,
                        const tyto_scene_priors *given, struct priors *priors) {
    *priors = (struct priors){.classes = model->network->design.classes,
                              .speaker_network = &model->speaker};
    TRY(choose_classes(context, arena, model, "{@priors.classes}", given->classes,
                       priors->possible));
    TRY(choose_classes(context, arena, model, "{@priors.only}", given->only, priors->wanted));
    bool any = false;
    for (int i = 0; i < priors->classes; i++) {
        priors->speech[i] = is_speech(model->label[i]);
        any |= priors->possible[i] && priors->wanted[i];
    }
    if (!any) {
        return BAD_ARGUMENT(context,
                            "{@priors.only} and {@priors.classes} have no class in common");
    }
    TRY(read_anchors(context, given, priors));
    TRY(read_ignored(context, arena, given, priors));
    TRY(read_talkers(context, arena, model, given, priors));
    return given->orientation ? read_turning(context, arena, given->orientation, &priors->turning)
                              : TYTO_OK;
}

tyto_status check_turning_unit(tyto_context *context, const struct priors *priors,
                               double duration_s) {
    const struct turning *turning = &priors->turning;
    if (turning->poses < 2 || !turning->seconds_are_assumed) {
        return TYTO_OK;
    }
    double end = turning->time_s[turning->poses - 1],
           step = (end - turning->time_s[0]) / (turning->poses - 1);
    if (step >= 1 && end > OVERLONG * (isfinite(duration_s) ? duration_s : SHORT_STREAM_S)) {
        return BAD_INPUT(
            context,
            "{@priors.orientation} runs to %g in steps of %.3g, which may be milliseconds; state "
            "the unit in the header, as in 'time (ms)' or 'time (s)'",
            end, step);
    }
    return TYTO_OK;
}

void check_turning(tyto_context *context, const struct priors *priors, const char *input,
                   double start_s, double end_s) {
    const struct turning *turning = &priors->turning;
    if (turning->poses > 1 && (turning->time_s[0] > start_s + UNCOVERED_S ||
                               turning->time_s[turning->poses - 1] < end_s - UNCOVERED_S)) {
        context_warn(
            context,
            "{@priors.orientation} runs from %g to %g s, but %s from %g to %.1f s; outside "
            "that, the array is taken to keep still",
            turning->time_s[0], turning->time_s[turning->poses - 1], input, start_s, end_s);
    }
}
