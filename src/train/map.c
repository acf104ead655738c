#include "array/propagation.h"
#include "input/array_setup.h"
#include "input/bounds.h"
#include "model/map_model.h"
#include "train/train.h"

#include <string.h>

/* The paper's models serve from this Helmholtz number on. */
#define USUAL_HE_LOW 1.0
/* The paper's models serve up to this Helmholtz number. */
#define USUAL_HE_HIGH 16.0

#define MODERN_RECIPE(rate_, steps_)                                                               \
    {                                                                                              \
        .batch = 128, .shard = 16, .steps = (steps_), .rate = (rate_), .warmup = 200,              \
        .decay = true, .muon = true, .weight_decay = 0.02, .clip = 1, .validation_cases = 1024,    \
        .validations = 20                                                                          \
    }

static const struct preset {
    const char *name;
    struct network_shape shape;
    struct {
        bool balanced, randomised, spiked;
    } cases;
    struct recipe recipe;
} presets[] = {
    {"default",
     {.anchored = true,
      .frequency_input = true,
      .width = 128,
      .layers = 4,
      .heads = 4,
      .head_width = 32,
      .hidden = 256,
      .head_hidden = 0,
      .dropout = 0},
     {.balanced = true, .randomised = true},
     MODERN_RECIPE(3e-3, 8000)},
    {"eigenmodes",
     {.anchored = false,
      .frequency_input = false,
      .width = 128,
      .layers = 6,
      .heads = 4,
      .head_width = 32,
      .hidden = 384,
      .head_hidden = 0,
      .dropout = 0,
      .filters = 384},
     {.balanced = true, .spiked = true},
     {.batch = 256,
      .shard = 32,
      .steps = 40000,
      .rate = 3e-3,
      .warmup = 200,
      .decay = true,
      .muon = true,
      .weight_decay = 0.02,
      .clip = 1,
      .validation_cases = 2048,
      .validations = 20}},
    {"small",
     {.anchored = false,
      .frequency_input = true,
      .width = 128,
      .layers = 3,
      .heads = 4,
      .head_width = 32,
      .hidden = 256,
      .head_hidden = 512,
      .dropout = 0},
     {.balanced = true, .randomised = true},
     MODERN_RECIPE(2e-3, 8000)},
    {"paper",
     {.anchored = false,
      .frequency_input = false,
      .width = 128,
      .layers = 12,
      .heads = 12,
      .head_width = 128,
      .hidden = 256,
      .head_hidden = 512,
      .dropout = 0.1},
     {.balanced = false, .randomised = false},
     {.batch = 50,
      .shard = 13,
      .steps = 2000000,
      .rate = 2.5e-4,
      .weight_decay = 1e-5 / 2.5e-4, /* the paper's is per step, and ours per unit of rate */
      .validation_cases = 10000,
      .validations = 1000}},
};

static const struct preset *find_preset(const char *name) {
    for (int i = 0; i < COUNT_OF(presets); i++) {
        if (!name || strcmp(name, presets[i].name) == 0) {
            return &presets[i];
        }
    }
    return NULL;
}

static void set_usual_frequencies(struct model_domain *domain) {
    struct sound_field field = {.array = domain->array, .speed = 1};
    double half = hypot(domain->width, domain->height) / 2;
    double span = 2 * half / hypot(half, domain->centre.z);
    domain->he_low = USUAL_HE_LOW;
    domain->he_high = fmax(aliasing_frequency(&field, span, USUAL_HE_HIGH), 2 * USUAL_HE_LOW);
}

static tyto_status set_domain(tyto_context *context, struct arena *arena,
                              const tyto_map_training *training, struct model_domain *domain) {
    TRY(CHECK_BOUNDS(
        context, {"the size of {@distance_m}", fabs(training->distance_m), 1e-3, LONGEST_M, true}));
    TRY(check_region(context, training->region));
    struct geometry *array = &domain->array;
    TRY(load_named_array(context, arena, &training->array, array));
    double aperture = geometry_aperture(array);
    double z = training->distance_m != 0 ? training->distance_m : aperture;
    tyto_region region = training->region ? *training->region : usual_region(array, z);
    tyto_point origin = geometry_centroid(array);
    tyto_point centre = {(region.x_min + region.x_max) / 2, (region.y_min + region.y_max) / 2, z};
    for (int i = 0; i < array->count; i++) {
        array->position[i] = point_scaled(point_minus(array->position[i], origin), 1 / aperture);
    }
    domain->centre = point_scaled(point_minus(centre, origin), 1 / aperture);
    domain->width = (region.x_max - region.x_min) / aperture;
    domain->height = (region.y_max - region.y_min) / aperture;
    if (training->frequencies[1] == 0) {
        set_usual_frequencies(domain);
        return TYTO_OK;
    }
    double speed = training->speed_of_sound > 0 ? training->speed_of_sound : DEFAULT_SPEED_OF_SOUND;
    double to_helmholtz = training->helmholtz ? 1 : aperture / speed;
    domain->he_low = training->frequencies[0] * to_helmholtz;
    domain->he_high = training->frequencies[1] * to_helmholtz;
    return CHECK_BOUNDS(
        context, {"the lowest Helmholtz number", domain->he_low, LOWEST_HE, HIGHEST_HE, false},
        {"the highest Helmholtz number", domain->he_high, domain->he_low, HIGHEST_HE, false});
}

static tyto_status describe(tyto_context *context, struct arena *arena, const void *request,
                            const char *preset_name, const json_t *earlier, json_t **network,
                            struct recipe *recipe) {
    const tyto_map_training *training = request;
    const struct preset *preset = find_preset(preset_name);
    if (!preset) {
        return BAD_ARGUMENT(context, "{@preset} is default, eigenmodes, small or paper, not '%s'",
                            preset_name);
    }
    if (training->array.channel_count > 0 || training->array.exclude_count > 0) {
        return BAD_ARGUMENT(context, "training uses every microphone of the array");
    }
    if (!array_is_given(&training->array)) {
        if (!earlier || training->distance_m != 0 || training->region ||
            training->frequencies[1] != 0) {
            return BAD_ARGUMENT(context, "say with {@array.name} which array the model is for");
        }
        *network = json_deep_copy(earlier);
        return TYTO_OK;
    }
    struct model_domain domain = {.balanced = preset->cases.balanced,
                                  .randomised = preset->cases.randomised,
                                  .spiked = preset->cases.spiked};
    if (earlier) {
        read_domain(arena, earlier, &domain);
    } else {
        *recipe = preset->recipe;
    }
    TRY(set_domain(context, arena, training, &domain));
    *network = describe_domain(
        earlier ? json_deep_copy(earlier) : describe_shape(json_object(), &preset->shape), &domain);
    return TYTO_OK;
}

tyto_status train_map_model(tyto_context *context, const tyto_map_training *training,
                            const tyto_train_options *options, tyto_train_summary *summary) {
    struct job job = map_job;
    job.request = training;
    job.describe = describe;
    return run_training(context, &job, options, summary);
}
