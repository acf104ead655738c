#include "run/scene/setup.h"

#include "array/propagation.h"
#include "input/array_setup.h"

#define HIGHEST_RATE 192000.0
#define LOWEST_RATE 8000.0

tyto_status wire_scene_input(tyto_context *context, const tyto_array_options *array,
                             struct scene_input *input) {
    if (!(input->rate >= LOWEST_RATE && input->rate <= HIGHEST_RATE)) {
        return BAD_INPUT(context, "%s has a sample rate of %g Hz; scenes need %g to %g Hz",
                         input->name, input->rate, LOWEST_RATE, HIGHEST_RATE);
    }
    return wire_channels(context, input->name, input->channels, &input->geometry, array,
                         &input->wiring);
}

static void warn_of_shape(tyto_context *context, const struct receiver *receiver) {
    tyto_direction side = public_direction(receiver->normal);
    if (receiver->dimensions == 1) {
        context_warn(
            context,
            "the microphones lie on a line, which hears only a sound's angle to it; sounds are "
            "reported on the side of azimuth %.0f",
            side.azimuth_deg);
    } else if (receiver->dimensions == 2 && side.elevation_deg > 80) {
        context_warn(
            context,
            "the array is flat and cannot tell above from below; sounds are reported above");
    } else if (receiver->dimensions == 2) {
        context_warn(
            context,
            "the array is flat and cannot tell its two sides apart; sounds are reported on the "
            "side of azimuth %.0f, elevation %.0f",
            side.azimuth_deg, side.elevation_deg);
    }
}

static tyto_status prepare_front_end(tyto_context *context, const struct scene_model *model,
                                     struct receiver receiver, tyto_baffle baffle,
                                     struct front_end_cache *cache) {
    if (cache->front_end.model && same_receivers(&cache->receiver, &receiver)) {
        return TYTO_OK;
    }
    arena_release(&cache->arena);
    cache->receiver = receiver;
    struct front_end front_end = {.model = model, .channels = receiver.count};
    if (model->design.steered) {
        front_end.manifold[front_end.baffles++] =
            manifold_create(&cache->arena, &model->sphere, &receiver);
        if (baffle == TYTO_BAFFLE_AUTO && make_rigid(&receiver)) {
            front_end.manifold[front_end.baffles++] =
                manifold_create(&cache->arena, &model->sphere, &receiver);
        }
    }
    cache->front_end = cache->arena.failed ? (struct front_end){0} : front_end;
    return cache->front_end.model ? TYTO_OK : NO_MEMORY(context);
}

tyto_status link_input(tyto_context *context, struct arena *arena, const tyto_scene_model *model,
                       const tyto_array_options *array, struct scene_input *input,
                       struct front_end_cache *cache, struct linker_sink sink,
                       struct linker **linker) {
    const struct wiring *wiring = &input->wiring;
    const struct scene_model *network = model->network;
    struct geometry used =
        wired_geometry(&input->geometry, wiring, NEW(arena, tyto_point, wiring->count));
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    struct receiver receiver;
    TRY(make_scene_receiver(context, array, &used, network->design.steered, &receiver));
    if (!network->design.steered && !same_receivers(&network->receiver, &receiver)) {
        return BAD_INPUT(
            context,
            "%s was trained for another array, of %d microphones; train one for this with "
            "'tyto train scene --array'",
            model->name, network->receiver.count);
    }
    warn_of_shape(context, &receiver);
    TRY(prepare_front_end(context, network, receiver, array->baffle, cache));
    input->tuner = (struct scene_tuner){.context = context,
                                        .name = input->name,
                                        .wiring = wiring,
                                        .array = used,
                                        .rate = input->rate,
                                        .speed = array->speed_of_sound > 0 ? array->speed_of_sound
                                                                           : DEFAULT_SPEED_OF_SOUND,
                                        .trusts_channels = array->trust_channels,
                                        .is_ambisonic = is_ambisonic(array),
                                        .whole = cache->front_end};
    if (is_ambisonic(array)) {
        input->tuner.b_format = b_format_of(array, input->order, wiring);
    }
    struct linker_settings settings = {.tune = tune_pickup,
                                       .tuner = &input->tuner,
                                       .rate = input->rate,
                                       .channels = wiring->count,
                                       .column = wiring->channel,
                                       .stride = input->channels,
                                       .sink = sink};
    TRY(tuner_start(&input->tuner, arena, &settings.pickup));
    *linker = linker_create(arena, &settings);
    return *linker ? TYTO_OK : NO_MEMORY(context);
}

/* Gives the message that a linker's TYTO_NO_MEMORY lacks. */
static tyto_status linker_status(tyto_context *context, tyto_status status) {
    return status == TYTO_NO_MEMORY ? NO_MEMORY(context) : status;
}

tyto_status scene_input_push(tyto_context *context, struct linker *linker, const float *samples,
                             int count) {
    return linker_status(context, linker_push(linker, samples, count));
}

tyto_status scene_input_finish(tyto_context *context, struct scene_input *input,
                               struct linker *linker) {
    TRY(linker_status(context, linker_finish(linker)));
    return tuner_finish(&input->tuner);
}
