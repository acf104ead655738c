#include "run/scene/setup.h"

#include "array/propagation.h"
#include "base/temporary.h"
#include "input/array_setup.h"
#include "scene/causal/causal_linker.h"
#include "scene/objects/chunk_linker.h"

/* Scenes take sample rates of up to this many Hz, the highest of common recorders. */
#define HIGHEST_RATE 192000.0
/* Scenes take sample rates from this many Hz on, a telephone's. */
#define LOWEST_RATE 8000.0

tyto_status wire_scene_input(tyto_context *context, const tyto_array_options *array,
                             struct scene_input *input) {
    if (!(input->rate >= LOWEST_RATE && input->rate <= HIGHEST_RATE)) {
        return BAD_INPUT(context, "%s has a sample rate of %g Hz; scenes need %g to %g Hz",
                         input->name, input->rate, LOWEST_RATE, HIGHEST_RATE);
    }
    TRY(fit_ambisonic_order(context, array, input->name, input->channels, &input->geometry));
    return wire_channels(context, input->name, input->channels, &input->geometry, array,
                         &input->wiring);
}

static const char *describe_shape(struct arena *arena, const struct receiver *receiver) {
    tyto_direction side = public_direction(receiver->normal);
    if (receiver->dimensions == 3) {
        return NULL;
    }
    if (receiver->dimensions == 1 && receiver->kind != RECEIVER_OPEN) {
        return "two channels tell only left from right; sounds are reported at elevation 0, and "
               "towards the front";
    }
    if (receiver->dimensions == 1) {
        return arena_format(arena,
                            "the microphones lie on a line, which hears only a sound's angle to "
                            "it; sounds are reported on the side of azimuth %.0f",
                            side.azimuth_deg);
    }
    return side.elevation_deg > 80
               ? "the array is flat and cannot tell above from below; sounds are reported above"
               : arena_format(arena,
                              "the array is flat and cannot tell its two sides apart; sounds are "
                              "reported on the side of azimuth %.0f, elevation %.0f",
                              side.azimuth_deg, side.elevation_deg);
}

static struct listening_array listen_with(const struct scene_model *model, struct receiver receiver,
                                          tyto_baffle baffle) {
    struct listening_array array = {
        .model = model, .baffles = model->design.steered, .receiver = {receiver}};
    if (array.baffles > 0 && baffle == TYTO_BAFFLE_AUTO && make_rigid(&receiver)) {
        array.receiver[array.baffles++] = receiver;
    }
    return array;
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
    TRY(make_scene_receiver(context, array, &used, &receiver));
    if (!network->design.steered && !same_receivers(&network->receiver, &receiver)) {
        return BAD_INPUT(
            context,
            "%s was trained for another array, of %d microphones; train one for this with "
            "'tyto train scene --array'",
            model->name, network->receiver.count);
    }
    input->note = describe_shape(arena, &receiver);
    if (input->note) {
        context_note(context, "%s", input->note);
    }
    input->priors.receiver = receiver;
    used.count = receiver.count;
    input->selector = (struct channel_monitor){
        .context = context,
        .name = input->name,
        .wiring = wiring,
        .array = used,
        .rate = input->rate,
        .speed = array->speed_of_sound > 0 ? array->speed_of_sound : DEFAULT_SPEED_OF_SOUND,
        .trusts_channels = array->trust_channels,
        .format = ambisonic_format_of(array, input->order),
        .whole = listen_with(network, receiver, array->baffle),
        .usual = cache};
    if (is_ambisonic(array)) {
        input->selector.b_format = b_format_of(array, input->order, wiring);
    }
    struct linker_settings settings = {.tune = select_channels,
                                       .selector = &input->selector,
                                       .rate = input->rate,
                                       .channels = wiring->count,
                                       .threads = context->threads,
                                       .column = wiring->channel,
                                       .stride = input->channels,
                                       .priors = &input->priors,
                                       .spool = input->spool,
                                       .sink = sink};
    TRY(channel_monitor_start(&input->selector, arena, &settings.selection));
    *linker =
        (network->design.causal ? causal_linker_create : chunk_linker_create)(arena, &settings);
    return *linker ? TYTO_OK : NO_MEMORY(context);
}

/* Gives the messages that a linker's failures lack. */
static tyto_status linker_status(tyto_context *context, const struct linker *linker,
                                 tyto_status status) {
    if (status != TYTO_OK && linker->spool_failed) {
        return temporary_failed(context);
    }
    return status == TYTO_NO_MEMORY ? NO_MEMORY(context) : status;
}

tyto_status scene_input_push(tyto_context *context, struct scene_input *input,
                             struct linker *linker, const float *samples, int count) {
    for (int t = 0; t < count && !input->has_sound; t++) {
        for (int i = 0; i < input->wiring.count; i++) {
            input->has_sound |=
                samples[(size_t)t * input->channels + input->wiring.channel[i]] != 0;
        }
    }
    return linker_status(context, linker, linker->push(linker, samples, count));
}

tyto_status scene_input_finish(tyto_context *context, struct scene_input *input,
                               struct linker *linker) {
    TRY(linker_status(context, linker, linker->finish(linker)));
    if (!input->has_sound) {
        context_warn(context, "%s: all channels are silent", input->name);
    }
    return channel_monitor_finish(&input->selector);
}
