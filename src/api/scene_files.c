/* Scenes from files to files. */
#include "api/arguments.h"
#include "api/array_setup.h"
#include "api/excerpt.h"
#include "api/scene_result.h"
#include "base/team.h"

#include <stdlib.h>

#define BLOCK_SECONDS 0.05 /* for which a stream is waited on */

struct scene_call {
    tyto_context *context;
    const tyto_scene_options *options;
    tyto_scene_result *result;
    const tyto_input *inputs;
    const char **files; /* all that are read */
    int file_count;
    const char **name; /* of each input's results, as the file system has it */
    struct geometry named;
    struct ear_cache cache;
};

struct analysis {
    struct scene_call *call;
    struct arena arena;
    int index;
    struct measurement measurement;
    struct scene_input input;
    struct output output;
    struct stem_files stems;
    struct text events; /* of struct event */
    struct callback_relay relay;
    struct follower_sink caller;
    int64_t length;
};

static tyto_status on_audio(void *user, int number, int64_t first, const float *samples,
                            int count) {
    struct analysis *a = user;
    const tyto_scene_options *options = a->call->options;
    TRY(options->folder && !options->no_audio
            ? stem_files_write(&a->stems, number, first, samples, count)
            : TYTO_OK);
    return a->caller.audio ? a->caller.audio(&a->relay, number, first, samples, count) : TYTO_OK;
}

static tyto_status tell(const struct analysis *a, const char *type, json_t *members) {
    const struct scene_call *call = a->call;
    return tell_line(call->context, call->options->on_line, call->options->line_user, type,
                     json_updated(json_pack("{si}", "input", a->index), members));
}

static tyto_status on_event(void *user, const struct event *event) {
    struct analysis *a = user;
    if (a->call->options->folder) {
        text_append(&a->events, event, sizeof *event);
    }
    if (a->call->options->on_line) {
        tyto_object object = public_object(a->relay.follower, event->source);
        TRY(tell(a, "event", event_json(event, &object)));
    }
    return a->events.failed  ? TYTO_NO_MEMORY
           : a->caller.event ? a->caller.event(&a->relay, event)
                             : TYTO_OK;
}

static tyto_status on_ended(void *user, int number) {
    struct analysis *a = user;
    tyto_object object = public_object(a->relay.follower, number);
    TRY(stem_files_end(&a->stems, number));
    TRY(a->call->options->on_line ? tell(a, "object", object_json(&object)) : TYTO_OK);
    return a->caller.ended ? a->caller.ended(&a->relay, number) : TYTO_OK;
}

static tyto_status on_hint(void *user, int frame, const tyto_point *directions, int count) {
    struct analysis *a = user;
    TRY(a->call->options->on_line ? tell(a, "hint", hint_json(frame, directions, count)) : TYTO_OK);
    return a->caller.hint ? a->caller.hint(&a->relay, frame, directions, count) : TYTO_OK;
}

static tyto_status prepare(struct analysis *a) {
    struct scene_call *call = a->call;
    tyto_context *context = call->context;
    const tyto_scene_options *options = call->options;
    TRY(open_recording(context, &a->arena, &call->inputs[a->index], &a->measurement));
    const char *path = a->measurement.path;
    a->input = (struct scene_input){.name = a->measurement.path,
                                    .rate = a->measurement.recording.rate,
                                    .channels = a->measurement.channels};
    TRY(choose_array(context, &a->arena, &options->array, &call->named, path,
                     &a->measurement.stated.array, &a->input.geometry));
    TRY(wire_scene_input(context, &options->array, &a->input));
    TRY(test_scene_channels(context, &a->arena, &options->array, &a->measurement, &a->input));
    a->relay = (struct callback_relay){.context = context};
    a->relay.callbacks = options->callbacks ? *options->callbacks : a->relay.callbacks;
    a->caller = relay_sink(&a->relay);
    bool with_audio = (options->folder && !options->no_audio) || a->caller.audio;
    struct follower_sink sink = {a, with_audio ? on_audio : NULL, on_event, on_ended,
                                 a->caller.hint || options->on_line ? on_hint : NULL};
    TRY(follow_input(context, &a->arena, call->result->model, &options->array, &a->input,
                     &call->cache, sink, &a->relay.follower));
    if (!options->folder) {
        return TYTO_OK;
    }
    a->output =
        (struct output){context,
                        &a->arena,
                        arena_format(&a->arena, "%s/%s", options->folder, call->name[a->index]),
                        call->files,
                        call->file_count,
                        NULL};
    a->stems = (struct stem_files){.output = &a->output,
                                   .channels = a->input.wiring.count,
                                   .rate = (int)lround(a->input.rate),
                                   .pad = options->pad};
    return a->output.folder ? output_make_folder(&a->output) : NO_MEMORY(context);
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
        TRY(read_samples(context, &a->measurement, &a->input.wiring, a->length, frames, block,
                         &got));
        TRY(scene_input_push(context, &a->input, a->relay.follower, block, got));
    }
    if (a->length == 0) {
        return BAD_INPUT(context, "%s holds no samples", a->input.name);
    }
    TRY(scene_input_finish(context, &a->input, a->relay.follower));
    return stem_files_finish(&a->stems, a->length);
}

static tyto_status make_record(const struct analysis *a, struct scene_record *record) {
    const struct warning_list *warnings = &a->call->context->warnings;
    struct arena *arena = &a->call->result->arena;
    const struct ear *ear = follower_ear(a->relay.follower);
    int count = roster_count(follower_roster(a->relay.follower));
    tyto_object *objects = NEW(arena, tyto_object, count);
    *record = (struct scene_record){
        .scene = {valid_utf8(arena, a->input.name), valid_utf8(arena, a->call->name[a->index]),
                  (double)a->length / a->input.rate, count, objects},
        .rate = a->input.rate,
        .microphones = a->input.wiring.count,
        .channel = COPY(arena, a->input.wiring.channel, a->input.wiring.count),
        .baffle =
            ear->baffles > 1 ? tyto_baffle_names[TYTO_BAFFLE_OPEN + likeliest_baffle(ear)] : NULL,
        .span = NEW(arena, struct audio_span, count),
        .warnings = warnings->count,
        .warning = NEW(arena, const char *, warnings->count),
    };
    for (int i = 0; i < count && !arena->failed; i++) {
        const struct stem_file *file = stem_file_of(&a->stems, i + 1);
        objects[i] = public_object(a->relay.follower, i + 1);
        record->span[i] = file ? file->span : (struct audio_span){0};
    }
    for (int i = 0; i < warnings->count && !arena->failed; i++) {
        record->warning[i] = valid_utf8(arena, warnings->message[i]);
    }
    return arena->failed ? NO_MEMORY(a->call->context) : TYTO_OK;
}

static tyto_status analyse(struct analysis *a) {
    struct scene_record *record = &a->call->result->record[a->index];
    TRY(prepare(a));
    TRY(listen(a));
    TRY(make_record(a, record));
    return a->call->options->folder ? save_scene(a->call->options, a->call->result, record,
                                                 a->call->name[a->index], &a->events, &a->stems)
                                    : TYTO_OK;
}

static tyto_status run(struct scene_call *call) {
    const tyto_input *inputs = call->inputs;
    tyto_context *context = call->context;
    const tyto_scene_options *options = call->options;
    tyto_scene_result *result = call->result;
    struct arena *arena = &result->arena;
    TRY(CHECK_BOUNDS(context, {"the number of inputs", result->scenes, 1, 1e6, false}));
    if (options->folder && options->folder[0] == '\0') {
        return BAD_ARGUMENT(context, "the output folder has an empty name");
    }
    TRY(tyto_scene_model_load(context, options->model, &result->model));
    TRY(load_small_array(context, arena, &options->array, &call->named));
    result->array_name = options->array.name ? valid_utf8(arena, options->array.name) : NULL;
    result->record = NEW(arena, struct scene_record, result->scenes);
    call->files = NEW(arena, const char *, result->scenes + 2);
    call->name = NEW(arena, const char *, result->scenes);
    for (; call->file_count < result->scenes && !arena->failed; call->file_count++) {
        call->files[call->file_count] =
            is_in_memory(&inputs[call->file_count]) ? NULL : inputs[call->file_count].path;
        call->name[call->file_count] =
            free_name(arena, inputs[call->file_count].path, call->name, call->file_count);
    }
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    call->files[call->file_count++] = options->array.name;
    call->files[call->file_count++] = options->model;
    for (int i = 0; i < result->scenes; i++) {
        struct analysis a = {.call = call, .index = i};
        tyto_status status = team_owns(context, i) ? analyse(&a) : TYTO_OK;
        arena_release(&a.arena);
        text_release(&a.events);
        text_release(&a.stems.files);
        TRY(status);
    }
    return join_scenes(context, result);
}

tyto_status tyto_scene_inputs(tyto_context *context, const tyto_input *inputs, int input_count,
                              const tyto_scene_options *options, tyto_scene_result **result) {
    context_begin(context);
    *result = calloc(1, sizeof **result);
    if (!*result) {
        return NO_MEMORY(context);
    }
    (*result)->scenes = input_count;
    struct scene_call call = {
        .context = context, .options = options, .inputs = inputs, .result = *result};
    tyto_status status = run(&call);
    arena_release(&call.cache.arena);
    if (status != TYTO_OK) {
        tyto_scene_destroy(*result);
        *result = NULL;
    }
    return status;
}

void tyto_scene_destroy(tyto_scene_result *result) {
    if (result) {
        tyto_scene_model_destroy(result->model);
        arena_release(&result->arena);
        free(result);
    }
}

const tyto_scene *tyto_scene_of(const tyto_scene_result *result, int input) {
    return input >= 0 && input < result->scenes ? &result->record[input].scene : NULL;
}
