#include "input/array_setup.h"
#include "input/room_folder.h"
#include "scene/simulate/sampler.h"
#include "train/recorded_scenes.h"
#include "train/scene_sources.h"
#include "train/train.h"

#include <string.h>

/* Starts as zeros, and lasts as long as the run. */
struct scene_request_state {
    struct receiver receiver; /* no microphones unless named */
    const json_t *earlier;    /* the description of the model to start from, or NULL */
    struct sound_bank sounds[2];
    struct training_data data;
    struct scene_sampler sampler;
    struct sampler_failure failure;
};

struct scene_request {
    const tyto_scene_training *training;
    struct scene_request_state *state;
};

#define RECIPE(rate_, steps_, muon_, weight_decay_)                                                \
    {                                                                                              \
        .batch = 8, .shard = 1, .steps = (steps_), .rate = (rate_), .warmup = 100, .decay = true,  \
        .muon = (muon_), .weight_decay = (weight_decay_), .clip = 5, .validation_cases = 100,      \
        .validations = 20                                                                          \
    }
#define BLIND_DESIGN(separates_, width_, blocks_)                                                  \
    {                                                                                              \
        .separates = (separates_), .slots = 5, .frames = 40, .width = (width_),                    \
        .blocks = (blocks_), .unfold = 4, .heads = 4, .head_width = 64, .mamba_width = 256,        \
        .mamba_state = 16, .hidden = 192, .class_width = 16, .direction_width = 16,                \
        .locator_width = 1, .train_objects = true                                                  \
    }

static const struct preset {
    const char *name;
    struct scene_design design;
    struct recipe recipe;
} presets[] = {
    {"default",
     {.steered = true,
      .separates = true,
      .slots = 5,
      .frames = 40,
      .width = 32,
      .blocks = 4,
      .unfold = 1,
      .heads = 2,
      .head_width = 16,
      .mamba_width = 32,
      .mamba_state = 8,
      .hidden = 64,
      .class_width = 16,
      .direction_width = 16,
      .locator_width = 16,
      .recogniser_width = 16,
      .examples = 20,
      .field_share = 0.7,
      .dropout = 0.2,
      .train_locator = true,
      .train_objects = true},
     RECIPE(4e-3, 10000, true, 0.03)},
    {"deft-mamba",
     {.separates = true,
      .banded = true,
      .slots = 5,
      .frames = 40,
      .width = 128,
      .blocks = 5,
      .unfold = 1,
      .heads = 4,
      .head_width = 32,
      .mamba_width = 128,
      .mamba_state = 16,
      .hidden = 192,
      .class_width = 32,
      .direction_width = 24,
      .locator_width = 1,
      .field_share = 0.25,
      .dropout = 0.2,
      .train_objects = true},
     RECIPE(2e-3, 40000, true, 0.1)},
    {"paper", BLIND_DESIGN(true, 64, 6), RECIPE(4e-4, 500000, false, 0.03)},
    {"seldnet", BLIND_DESIGN(false, 16, 0), RECIPE(3e-3, 10000, true, 0.03)},
};

static tyto_status find_preset(tyto_context *context, const char *name,
                               const struct preset **found) {
    for (*found = presets; *found < presets + COUNT_OF(presets); ++*found) {
        if (!name || strcmp(name, (*found)->name) == 0) {
            return TYTO_OK;
        }
    }
    return BAD_ARGUMENT(context, "{@preset} is default, deft-mamba, paper or seldnet, not '%s'",
                        name);
}

static tyto_status describe(tyto_context *context, struct arena *arena, const void *data,
                            const char *preset_name, const json_t *earlier, json_t **network,
                            struct recipe *recipe) {
    const struct scene_request *request = data;
    const tyto_scene_training *training = request->training;
    struct scene_request_state *state = request->state;
    const struct preset *preset = NULL;
    TRY(find_preset(context, preset_name, &preset));
    TRY(check_scene_sources(context, training));
    bool steered =
        earlier ? json_is_true(json_object_get(earlier, "steered")) : preset->design.steered;
    struct class_names names;
    TRY(name_training_classes(context, arena, training, earlier, &state->data, &names));
    if (array_is_given(&training->array) || training->data || (!steered && !earlier)) {
        TRY(load_receiver(context, arena, &training->array, &state->receiver));
    }
    if (steered && state->receiver.count > MAX_STEERED_CHANNELS) {
        return BAD_ARGUMENT(context,
                            "this design hears at most %d microphones, and picks them from a "
                            "larger array by itself; train it without {@array.name}",
                            MAX_STEERED_CHANNELS);
    }
    if (!earlier) {
        *recipe = preset->recipe;
    }
    *network = describe_classes(
        earlier ? json_deep_copy(earlier) : describe_design(json_object(), &preset->design), names);
    if (!steered && state->receiver.count > 0) {
        *network = describe_receiver(*network, &state->receiver);
    }
    state->earlier = earlier;
    return TYTO_OK;
}

static tyto_status check_rooms(tyto_context *context, const tyto_scene_training *training,
                               const struct scene_model *model, const struct room_bank *rooms) {
    if (model->design.field_share == 0 || training->scenes != 0) {
        return BAD_ARGUMENT(context, "{@rooms} serves the field's scenes, so it needs a "
                                     "field_share above 0 in {@settings}, and no {@scenes}");
    }
    for (int i = 0; i < rooms->rooms && !model->design.steered; i++) {
        if (!same_receivers(&model->receiver, &rooms->room[i].receiver)) {
            return BAD_INPUT(
                context, "%s has a room with another array than the one that this design is for",
                training->rooms);
        }
    }
    return TYTO_OK;
}

static tyto_status simulate(tyto_context *context, struct arena *arena,
                            const struct scene_request *request, const struct scene_model *model) {
    const tyto_scene_training *training = request->training;
    struct scene_request_state *state = request->state;
    struct class_names names = {model->design.classes, model->class_name};
    struct sampler_plan plan = {
        .sounds = {&state->sounds[0], &state->sounds[training->validation_sounds != NULL]},
        .model = model,
        .receiver = state->receiver.count > 0 ? &state->receiver : NULL,
        .scenes = training->scenes};
    TRY(load_sounds(context, arena, training->sounds, names, NULL, &state->sounds[0]));
    if (training->validation_sounds) {
        TRY(load_sounds(context, arena, training->validation_sounds, names, NULL,
                        &state->sounds[1]));
    }
    if (training->rooms) {
        TRY(load_rooms(context, arena, training->rooms,
                       model->design.steered ? MAX_STEERED_CHANNELS : MAX_RECEIVER_CHANNELS,
                       &plan.rooms));
        TRY(check_rooms(context, training, model, &plan.rooms));
    }
    state->sampler = simulated_sampler(arena, context->threads, &plan);
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}

static bool changes(const json_t *earlier, const json_t *network, const char *key) {
    return earlier && !json_equal(json_object_get(earlier, key), json_object_get(network, key));
}

static tyto_status build(tyto_context *context, struct arena *arena, const void *data,
                         const json_t *network, struct learner *learner, const char **bad) {
    const struct scene_request *request = data;
    struct scene_request_state *state = request->state;
    TRY(scene_job.build(context, arena, NULL, network, learner, bad));
    if (*bad) {
        return TYTO_OK;
    }
    struct scene_model *model = (struct scene_model *)learner->job;
    const char *head = model->design.causal ? "course." : "direction.";
    model->weights.renewed = changes(state->earlier, network, "causal")             ? head
                             : changes(state->earlier, network, "recogniser_width") ? "class."
                             : changes(state->earlier, network, "classes")          ? "class.out."
                                                                                    : NULL;
    model->sampler = &state->sampler;
    return request->training->sounds
               ? simulate(context, arena, request, model)
               : recorded_sampler(context, arena, &request->training->array, &state->data, model,
                                  &state->receiver, &state->failure, &state->sampler);
}

static struct job scene_training_job(const struct scene_request *request) {
    struct job job = scene_job;
    job.request = request;
    job.describe = describe;
    job.build = build;
    return job;
}

tyto_status train_scene_model(tyto_context *context, const tyto_scene_training *training,
                              const tyto_train_options *options, tyto_train_summary *summary) {
    struct scene_request_state state = {0};
    struct scene_request request = {training, &state};
    struct job job = scene_training_job(&request);
    tyto_status status = run_training(context, &job, options, summary);
    return state.failure.status != TYTO_OK
               ? FAIL(context, state.failure.status, "%s", state.failure.message)
               : status;
}
