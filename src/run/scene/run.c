#include "run/scene/run.h"

#include "base/communicator.h"
#include "input/array_setup.h"
#include "input/bounds.h"
#include "input/excerpt.h"
#include "input/live.h"
#include "input/wiring.h"
#include "output/folder/digest.h"
#include "output/lines.h"
#include "output/scene/save.h"
#include "output/scene/text.h"
#include "run/scene/setup.h"

#define BLOCK_SECONDS 0.05 /* for which a stream is waited on */

struct scene_call {
    tyto_context *context;
    const tyto_scene_options *options;
    tyto_scene_result *result;
    const tyto_input *inputs;
    struct scene_folder folder;
    struct failures failures;
    bool whole; /* the result is, even if the call fails */
    struct geometry named;
    struct front_end_cache cache;
};

struct analysis {
    struct scene_call *call;
    struct arena arena;
    int index;
    struct measurement measurement;
    struct scene_input input;
    struct output output;
    struct stem_files stems;
    struct vector events; /* of struct event */
    struct callback_relay relay;
    struct linker_sink caller;
    struct live_watch watch;
    int64_t length;
    uint64_t findings; /* a digest of the samples and the events */
};

static tyto_status on_audio(void *user, int number, int64_t first, const float *samples,
                            int count) {
    struct analysis *a = user;
    const tyto_scene_options *options = a->call->options;
    TRY(options->folder && !options->no_audio
            ? stem_files_write(&a->stems, number, first, samples, count)
            : TYTO_OK);
    return a->caller.audio && !live_has_ended(&a->watch)
               ? live_absorb(&a->watch, a->caller.audio(&a->relay, number, first, samples, count))
               : TYTO_OK;
}

/* A run that is killed leaves its lines in the journal. */
static bool relay_line(void *user, const char *line) {
    struct analysis *a = user;
    const tyto_scene_options *options = a->call->options;
    if (a->output.unfinished) {
        (void)output_journal(&a->output, line); /* saving reports a full disk */
    }
    return !options->on_line || options->on_line(options->line_user, line);
}

static bool wants_lines(const struct analysis *a) {
    return a->call->options->on_line || a->output.unfinished;
}

static tyto_status tell(struct analysis *a, const char *type, json_t *members) {
    return live_absorb(&a->watch,
                       tell_line(a->call->context, relay_line, a, type,
                                 json_updated(json_pack("{si}", "input", a->index), members)));
}

static tyto_status on_event(void *user, const struct event *event) {
    struct analysis *a = user;
    if (a->call->options->folder) {
        const double values[] = {event->frame, event->source, event->direction.x,
                                 event->direction.y, event->direction.z};
        a->findings = digest_bytes(a->findings, values, sizeof values);
        vector_append(&a->events, event, sizeof *event);
        TRY(a->events.failed ? TYTO_NO_MEMORY : TYTO_OK);
    }
    if (wants_lines(a)) {
        tyto_object object = public_object(a->relay.linker, event->source);
        TRY(tell(a, "event", event_json(event, &object)));
    }
    return a->caller.event && !live_has_ended(&a->watch)
               ? live_absorb(&a->watch, a->caller.event(&a->relay, event))
               : TYTO_OK;
}

static tyto_status on_ended(void *user, int number) {
    struct analysis *a = user;
    tyto_object object = public_object(a->relay.linker, number);
    TRY(stem_files_end(&a->stems, number));
    TRY(wants_lines(a) ? tell(a, "object", object_json(&object)) : TYTO_OK);
    return a->caller.ended && !live_has_ended(&a->watch)
               ? live_absorb(&a->watch, a->caller.ended(&a->relay, number))
               : TYTO_OK;
}

static tyto_status on_hint(void *user, int frame, const tyto_point *directions, int count) {
    struct analysis *a = user;
    TRY(a->call->options->on_line ? tell(a, "hint", hint_json(frame, directions, count)) : TYTO_OK);
    return a->caller.hint && !live_has_ended(&a->watch)
               ? live_absorb(&a->watch, a->caller.hint(&a->relay, frame, directions, count))
               : TYTO_OK;
}

static tyto_status prepare(struct analysis *a) {
    struct scene_call *call = a->call;
    tyto_context *context = call->context;
    const tyto_scene_options *options = call->options;
    TRY(open_recording(context, &a->arena, &call->inputs[a->index], &a->measurement));
    const char *path = a->measurement.path;
    a->input = (struct scene_input){.name = a->measurement.path,
                                    .rate = a->measurement.recording.rate,
                                    .channels = a->measurement.channels,
                                    .order = a->measurement.order};
    TRY(choose_array(context, &a->arena, &options->array, &call->named, path,
                     &a->measurement.stated.array, &a->input.geometry));
    TRY(wire_scene_input(context, &options->array, &a->input));
    TRY(check_channel_order(context, &a->measurement, &options->array, &a->input.wiring));
    a->relay = (struct callback_relay){.context = context};
    a->relay.callbacks = options->callbacks ? *options->callbacks : a->relay.callbacks;
    a->caller = relay_sink(&a->relay);
    bool with_audio = (options->folder && !options->no_audio) || a->caller.audio;
    struct linker_sink sink = {.user = a,
                               .audio = with_audio ? on_audio : NULL,
                               .event = on_event,
                               .ended = on_ended,
                               .hint = a->caller.hint || options->on_line ? on_hint : NULL};
    TRY(link_input(context, &a->arena, call->result->model, &options->array, &a->input,
                   &call->cache, sink, &a->relay.linker));
    if (!options->folder) {
        return TYTO_OK;
    }
    TRY(open_scene_output(&call->folder, &a->arena, a->index, &a->output));
    a->stems = (struct stem_files){.output = &a->output,
                                   .channels = a->input.wiring.count,
                                   .rate = (int)lround(a->input.rate),
                                   .pad = options->pad};
    if (a->output.unfinished) {
        live_begin(&a->watch, context);
    }
    return TYTO_OK;
}

static tyto_status listen(struct analysis *a) {
    tyto_context *context = a->call->context;
    int frames = (int)lround(BLOCK_SECONDS * a->input.rate);
    float *block = NEW(&a->arena, float, (size_t)frames * a->input.channels);
    if (!block) {
        return NO_MEMORY(context);
    }
    for (int got = frames; got == frames; a->length += got) {
        double done = (double)a->length / ((double)a->measurement.recording.frames + 1);
        TRY(context_progress(context, "listening", (a->index + done) / a->call->result->scenes));
        TRY(live_absorb(&a->watch, read_samples(context, &a->measurement, &a->input.wiring,
                                                a->length, frames, block, &got)));
        if (live_has_ended(&a->watch)) {
            break;
        }
        a->findings = digest_bytes(a->findings, block, sizeof *block * got * a->input.channels);
        TRY(scene_input_push(context, a->relay.linker, block, got));
    }
    if (a->length == 0) {
        return live_has_ended(&a->watch) ? failures_report(&a->watch.ending, context, 1)
                                         : BAD_INPUT(context, "%s holds no samples", a->input.name);
    }
    TRY(live_absorb(&a->watch, scene_input_finish(context, &a->input, a->relay.linker)));
    return stem_files_finish(&a->stems, a->length);
}

static tyto_status make_record(const struct analysis *a, struct scene_record *record) {
    const struct warning_list *warnings = &a->call->context->warnings;
    struct arena *arena = &a->call->result->arena;
    const struct front_end *front_end = linker_front_end(a->relay.linker);
    int count = object_table_count(linker_table(a->relay.linker));
    tyto_object *objects = NEW(arena, tyto_object, count);
    *record = (struct scene_record){
        .scene = {.input = valid_utf8(arena, a->input.name),
                  .name = valid_utf8(arena, a->call->folder.name[a->index]),
                  .duration_s = (double)a->length / a->input.rate,
                  .object_count = count,
                  .objects = objects},
        .rate = a->input.rate,
        .microphones = a->input.wiring.count,
        .channel = COPY(arena, a->input.wiring.channel, a->input.wiring.count),
        .baffle = front_end->baffles > 1
                      ? tyto_baffle_names[TYTO_BAFFLE_OPEN + likeliest_baffle(front_end)]
                      : NULL,
        .span = NEW(arena, struct audio_span, count),
        .warnings = warnings->count,
        .warning = NEW(arena, const char *, warnings->count),
    };
    for (int i = 0; i < count && !arena->failed; i++) {
        const struct stem_file *file = stem_file_of(&a->stems, i + 1);
        objects[i] = public_object(a->relay.linker, i + 1);
        record->span[i] = file ? file->span : (struct audio_span){0};
    }
    for (int i = 0; i < warnings->count && !arena->failed; i++) {
        record->warning[i] = valid_utf8(arena, warnings->message[i]);
    }
    return arena->failed ? NO_MEMORY(a->call->context) : TYTO_OK;
}

static tyto_status analyse(struct analysis *a) {
    const tyto_scene_options *options = a->call->options;
    struct scene_record record;
    TRY(prepare(a));
    TRY(listen(a));
    if (options->folder && options->no_audio) {
        TRY(adopt_earlier_audio(&a->stems, a->findings));
    }
    TRY(make_record(a, &record));
    if (options->folder) {
        struct event_list events = {.count = a->events.count, .event = a->events.items};
        TRY(save_scene(options, a->call->result, &record, events, &a->stems, a->findings));
    }
    a->call->result->record[a->index] = record;
    return TYTO_OK;
}

/* Each input's warnings are its own, after those that all have in common. */
static tyto_status analyse_input(struct scene_call *call, int index, int common_warnings) {
    struct analysis a = {.call = call, .index = index};
    context_forget_warnings(call->context, common_warnings);
    tyto_status status = live_end(&a.watch, analyse(&a));
    arena_release(&a.arena);
    vector_release(&a.events);
    return failures_absorb(&call->failures, call->context, call->result->scenes, status);
}

static tyto_status run(struct scene_call *call) {
    tyto_context *context = call->context;
    const tyto_scene_options *options = call->options;
    tyto_scene_result *result = call->result;
    struct arena *arena = &result->arena;
    TRY(CHECK_BOUNDS(context, {"the number of inputs", result->scenes, 1, 1e6, false}));
    TRY(load_scene_model(context, options->model, &result->model));
    TRY(load_small_array(context, arena, &options->array, &call->named));
    result->array_name = options->array.name ? valid_utf8(arena, options->array.name) : NULL;
    result->record = NEW(arena, struct scene_record, result->scenes);
    call->folder = (struct scene_folder){.context = context,
                                         .options = options,
                                         .inputs = call->inputs,
                                         .input_count = result->scenes};
    TRY(plan_scene_folder(&call->folder, arena));
    int common_warnings = context->warnings.count;
    for (int i = 0; i < result->scenes; i++) {
        TRY(owns_item(context, i) ? analyse_input(call, i, common_warnings) : TYTO_OK);
    }
    TRY(join_scenes(context, result));
    TRY(failures_join(&call->failures, context));
    for (int i = 0; i < result->scenes; i++) {
        tyto_scene *scene = &result->record[i].scene;
        if (!scene->name) {
            scene->input = call->inputs[i].path ? valid_utf8(arena, call->inputs[i].path) : NULL;
        }
    }
    call->whole = call->failures.count < result->scenes;
    return failures_report(&call->failures, context, result->scenes);
}

tyto_status run_scenes(tyto_context *context, const tyto_input *inputs,
                       const tyto_scene_options *options, tyto_scene_result *result, bool *whole) {
    struct scene_call call = {
        .context = context, .options = options, .inputs = inputs, .result = result};
    tyto_status status = run(&call);
    arena_release(&call.cache.arena);
    *whole = call.whole;
    return status;
}
