#include "run/scene/analysis.h"

#include "array/presets.h"
#include "base/temporary.h"
#include "input/array_setup.h"
#include "input/excerpt.h"
#include "input/live.h"
#include "input/sound_folder.h"
#include "input/wiring.h"
#include "output/folder/digest.h"
#include "output/lines.h"
#include "output/scene/text.h"
#include "result/scene_turns.h"
#include "run/scene/event_log.h"
#include "run/scene/priors.h"
#include "run/scene/residual_meter.h"

/* A stream is read in blocks of this many seconds, since each is waited for. */
#define BLOCK_SECONDS 0.008
/* A file is read in blocks of this many seconds. */
#define FILE_BLOCK_SECONDS 0.05
/* The first pass, which runs the networks, takes about this share of a file's time. */
#define FIRST_PASS_SHARE 0.85

enum { PLAIN, ENHANCED, STEM_KINDS };

struct analysis {
    struct scene_call *call;
    struct arena arena;
    int index;
    struct measurement measurement;
    struct scene_input input;
    struct output output;
    struct stem_files stems[STEM_KINDS];
    struct event_log log;
    struct turn_log turns;
    struct residual_meter meter;
    struct callback_relay relay;
    struct linker_sink caller;
    struct live_watch watch;
    int64_t start, length; /* of the samples that are analysed */
    uint64_t findings;     /* a digest of the samples and the events */
};

static tyto_status on_audio(void *user, int number, int64_t first, const float *samples,
                            int count) {
    struct analysis *a = user;
    const tyto_scene_options *options = a->call->options;
    if (!meter_audio(&a->meter, number, first, samples, count)) {
        return TYTO_NO_MEMORY;
    }
    first += a->start;
    if (options->folder && !options->no_audio) {
        TRY(stem_files_write(&a->stems[PLAIN], number, first, samples, count));
    }
    return a->caller.audio && !live_has_ended(&a->watch)
               ? live_absorb(&a->watch, a->caller.audio(&a->relay, number, first, samples, count))
               : TYTO_OK;
}

static bool writes_enhanced(const tyto_scene_options *options) {
    return options->enhance && options->folder && !options->no_audio;
}

static tyto_status on_enhanced(void *user, int number, int64_t first, const float *samples,
                               int count) {
    struct analysis *a = user;
    first += a->start;
    if (writes_enhanced(a->call->options)) {
        TRY(stem_files_write(&a->stems[ENHANCED], number, first, samples, count));
    }
    return a->caller.enhanced && !live_has_ended(&a->watch)
               ? live_absorb(&a->watch,
                             a->caller.enhanced(&a->relay, number, first, samples, count))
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

static tyto_status on_event(void *user, const struct event *found, double power) {
    struct analysis *a = user;
    struct event moved = *found, *event = &moved;
    moved.frame += a->relay.first_frame;
    if (!log_frame(&a->turns, event->source, event->frame)) {
        return TYTO_NO_MEMORY;
    }
    if (a->call->options->folder) {
        const double values[] = {event->frame, event->source, event->direction.x,
                                 event->direction.y, event->direction.z};
        a->findings = digest_bytes(a->findings, values, sizeof values);
        log_event(&a->log, event, (float)power);
    }
    if (wants_lines(a)) {
        tyto_object object = public_object(&a->relay, event->source);
        TRY(tell(a, "event", event_json(event, power, &object)));
    }
    return a->caller.event && !live_has_ended(&a->watch)
               ? live_absorb(&a->watch, a->caller.event(&a->relay, event, power))
               : TYTO_OK;
}

static tyto_status on_ended(void *user, int number) {
    struct analysis *a = user;
    tyto_object object = public_object(&a->relay, number);
    TRY(stem_files_end(&a->stems[PLAIN], number));
    TRY(stem_files_end(&a->stems[ENHANCED], number));
    if (wants_lines(a)) {
        TRY(tell(a, "object", object_json(&object)));
    }
    return a->caller.ended && !live_has_ended(&a->watch)
               ? live_absorb(&a->watch, a->caller.ended(&a->relay, number))
               : TYTO_OK;
}

static tyto_status on_hint(void *user, int frame, const tyto_point *directions, int count) {
    struct analysis *a = user;
    frame += a->relay.first_frame;
    if (a->call->options->on_line) {
        TRY(tell(a, "hint", hint_json(frame, directions, count)));
    }
    return a->caller.hint && !live_has_ended(&a->watch)
               ? live_absorb(&a->watch, a->caller.hint(&a->relay, frame, directions, count))
               : TYTO_OK;
}

static double start_of(const struct analysis *a) {
    return (double)first_frame_of(a->call->options) / FRAME_RATE;
}

/* The linker's time begins with the samples that it is given. */
static tyto_status move_turning(struct analysis *a) {
    struct turning *turning = &a->input.priors.turning;
    double *time_s = NEW(&a->arena, double, turning->poses);
    for (int i = 0; time_s && i < turning->poses; i++) {
        time_s[i] = turning->time_s[i] - start_of(a);
    }
    turning->time_s = time_s;
    return time_s ? TYTO_OK : NO_MEMORY(a->call->context);
}

/* Whether the objects' channels are W, X, Y and Z of FuMa, as a WAV file can say. */
static bool keeps_fuma(const struct scene_input *input, const tyto_array_options *array) {
    bool keeps = input->wiring.count == input->channels;
    for (int i = 0; i < input->wiring.count; i++) {
        keeps &= input->wiring.channel[i] == i;
    }
    return input->order == ORDER_FUMA ? keeps : is_named(array, FUMA_NAME);
}

static bool separates(const struct analysis *a) {
    return a->call->result->model->network->design.separates;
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
                                    .order = a->measurement.order,
                                    .priors = call->priors};
    a->start = llround(start_of(a) * a->input.rate);
    int64_t frames = a->measurement.recording.frames;
    TRY(check_turning_unit(context, &call->priors,
                           frames < ENDLESS ? (double)frames / a->input.rate : INFINITY));
    TRY(move_turning(a));
    bool is_heard_once =
        is_stream(&call->inputs[a->index]) || call->result->model->network->design.causal;
    if (!is_heard_once) {
        TRY(open_temporary(context, &a->arena, &a->input.spool));
    }
    TRY(choose_array(context, &a->arena, &options->array, &call->named, path,
                     &a->measurement.stated.array, &a->input.geometry));
    TRY(follow_channel_shift(context, &a->arena, a->input.geometry.drift, &a->measurement));
    TRY(wire_scene_input(context, &options->array, &a->input));
    TRY(check_channel_order(context, &a->measurement, &options->array, &a->input.wiring));
    a->relay = (struct callback_relay){
        .context = context, .model = call->result->model, .first_frame = first_frame_of(options)};
    if (options->callbacks) {
        a->relay.callbacks = *options->callbacks;
    }
    a->caller = relay_sink(&a->relay);
    struct linker_sink sink = {
        .user = a,
        .audio = on_audio,
        .enhanced = writes_enhanced(options) || a->caller.enhanced ? on_enhanced : NULL,
        .event = on_event,
        .ended = on_ended,
        .hint = a->caller.hint || options->on_line ? on_hint : NULL};
    TRY(link_input(context, &a->arena, call->result->model, &options->array, &a->input, call->cache,
                   sink, &a->relay.linker));
    a->meter = (struct residual_meter){.input = &a->input,
                                       .linker = a->relay.linker,
                                       .start_s = start_of(a),
                                       .keeps_levels =
                                           options->folder && !options->no_report && separates(a)};
    if (a->relay.callbacks.began &&
        !a->relay.callbacks.began(a->relay.callbacks.user, a->input.rate)) {
        return FAIL(context, TYTO_CANCELLED, "cancelled");
    }
    if (!options->folder) {
        return TYTO_OK;
    }
    TRY(open_event_log(context, &a->arena, &a->log));
    TRY(open_scene_output(&call->folder, &a->arena, a->index, &a->output));
    a->stems[PLAIN] = (struct stem_files){.output = &a->output,
                                          .channels = a->input.wiring.count,
                                          .rate = (int)lround(a->input.rate),
                                          .pad = options->pad,
                                          .start = a->start,
                                          .is_fuma = keeps_fuma(&a->input, &options->array)};
    a->stems[ENHANCED] = a->stems[PLAIN];
    a->stems[ENHANCED].channels = 1;
    a->stems[ENHANCED].enhanced = true;
    a->stems[ENHANCED].is_fuma = false;
    if (a->output.unfinished) {
        live_begin(&a->watch, context);
    }
    return TYTO_OK;
}

/* `limit` is the most frames, and the pass takes the progress from `from` to `to`. */
static tyto_status hear(struct analysis *a, int64_t limit, double from, double to) {
    tyto_context *context = a->call->context;
    int frames = (int)lround((a->input.spool ? FILE_BLOCK_SECONDS : BLOCK_SECONDS) * a->input.rate);
    float *block = NEW(&a->arena, float, (size_t)frames * a->input.channels);
    if (!block) {
        return NO_MEMORY(context);
    }
    double expected = clamp((double)(a->measurement.recording.frames - a->start), 0, (double)limit);
    a->length = 0;
    for (int got = frames; got == frames; a->length += got) {
        double done = from + (to - from) * (double)a->length / (expected + 1);
        TRY(context_progress(context, "listening", (a->index + done) / a->call->result->scenes));
        TRY(live_absorb(&a->watch,
                        read_samples(context, &a->measurement, &a->input.wiring,
                                     a->start + a->length,
                                     (int)fmin(frames, (double)(limit - a->length)), block, &got)));
        if (live_has_ended(&a->watch)) {
            break;
        }
        if (to == 1) {
            a->findings = digest_bytes(a->findings, block, sizeof *block * got * a->input.channels);
        }
        TRY(scene_input_push(context, &a->input, a->relay.linker, block, got));
    }
    if (a->length == 0) {
        return live_has_ended(&a->watch)
                   ? failures_report(&a->watch.ending, context, 1)
                   : BAD_INPUT(context, "%s %s", a->input.name,
                               a->start > 0 ? "ends before {@start_s}" : "holds no samples");
    }
    return TYTO_OK;
}

static tyto_status has_changed(const struct analysis *a) {
    return BAD_INPUT(a->call->context, "%s changed while it was being read", a->input.name);
}

/* Not every format can go back to its start. */
static tyto_status reopen(struct analysis *a) {
    if (a->measurement.recording.rewinds) {
        return TYTO_OK;
    }
    TRY(open_recording(a->call->context, &a->arena, &a->call->inputs[a->index], &a->measurement));
    TRY(follow_channel_shift(a->call->context, &a->arena, a->input.geometry.drift,
                             &a->measurement));
    return a->measurement.channels == a->input.channels ? TYTO_OK : has_changed(a);
}

static tyto_status listen(struct analysis *a) {
    tyto_context *context = a->call->context;
    double stop_s = a->call->options->stop_s;
    TRY(hear(a, stop_s > 0 ? llround(stop_s * a->input.rate) - a->start : ENDLESS, 0,
             a->input.spool ? FIRST_PASS_SHARE : 1));
    if (a->input.spool) {
        int64_t length = a->length;
        TRY(scene_input_finish(context, &a->input, a->relay.linker));
        TRY(reopen(a));
        TRY(hear(a, length, FIRST_PASS_SHARE, 1));
        if (a->length != length) {
            return has_changed(a);
        }
    }
    TRY(live_absorb(&a->watch, scene_input_finish(context, &a->input, a->relay.linker)));
    int64_t end = a->start + a->length;
    check_turning(context, &a->call->priors, a->input.name, start_of(a),
                  (double)end / a->input.rate);
    TRY(stem_files_finish(&a->stems[PLAIN], end));
    return stem_files_finish(&a->stems[ENHANCED], end);
}

static tyto_status make_record(struct analysis *a, struct scene_record *record) {
    const struct warning_list *warnings = &a->call->context->warnings;
    struct arena *arena = a->call->records;
    const struct front_end *front_end = &a->relay.linker->selection.front_end;
    int count = object_table_count(&a->relay.linker->table);
    tyto_object *objects = NEW(arena, tyto_object, count);
    *record = (struct scene_record){
        .scene = {.input = valid_utf8(arena, a->input.name),
                  .name = valid_utf8(arena, a->call->folder.name[a->index]),
                  .duration_s = (double)a->length / a->input.rate,
                  .object_count = count,
                  .objects = objects,
                  .start_s = start_of(a)},
        .rate = a->input.rate,
        .microphones = a->input.wiring.count,
        .channel = COPY(arena, a->input.wiring.channel, a->input.wiring.count),
        .baffle = front_end->baffles > 1
                      ? tyto_baffle_names[TYTO_BAFFLE_OPEN + likeliest_baffle(front_end)]
                      : NULL,
        .span = NEW(arena, struct audio_span, count),
        .enhanced = a->stems[ENHANCED].count > 0,
        .note = a->input.note ? valid_utf8(arena, a->input.note) : NULL,
        .warnings = warnings->count,
        .warning = NEW(arena, const char *, warnings->count),
    };
    for (int i = 0; i < count && !arena->failed; i++) {
        const struct stem_file *file = stem_file_of(&a->stems[PLAIN], i + 1);
        objects[i] = public_object(&a->relay, i + 1);
        record->span[i] = file ? file->span : (struct audio_span){0};
    }
    record->scene.residual = (tyto_residual){.level_db = NAN, .input_level_db = NAN};
    if (separates(a)) {
        record->scene.residual = finish_residual_meter(&a->meter, arena);
    }
    hand_out_turns(&a->turns, arena, objects, count);
    for (int i = 0; i < count && !arena->failed; i++) {
        TRY(reclassify(&a->relay, arena, &objects[i]));
    }
    for (int i = 0; i < warnings->count && !arena->failed; i++) {
        record->warning[i] = valid_utf8(arena, warnings->message[i]);
    }
    return arena->failed ? NO_MEMORY(a->call->context) : TYTO_OK;
}

/* The shipped model knows more classes than DCASE's list can hold. */
static int listed_class(const struct analysis *a, const tyto_object *object) {
    struct classification own =
        object_table_record(&a->relay.linker->table, object->id)->classification;
    if (!a->relay.model->is_shipped) {
        return object->class_index;
    }
    int index = object->class_index == own.class_index ? own.adult_index : object->class_index;
    return index < dcase_classes().count ? index : -1;
}

static tyto_status save(struct analysis *a, struct scene_record *record) {
    int *listed = NEW(&a->arena, int, record->scene.object_count);
    if (!listed) {
        return NO_MEMORY(a->call->context);
    }
    for (int i = 0; i < record->scene.object_count; i++) {
        listed[i] = listed_class(a, &record->scene.objects[i]);
    }
    struct scene_frames frames = {.listed_class = listed,
                                  .levels = a->meter.levels.items,
                                  .level_count = a->meter.levels.count};
    TRY(read_event_log(a->call->context, &a->arena, &a->log, &frames));
    return save_scene(a->call->options, a->call->result, record, &frames, a->stems, a->findings);
}

static tyto_status analyse(struct analysis *a) {
    const tyto_scene_options *options = a->call->options;
    struct scene_record record;
    TRY(prepare(a));
    TRY(listen(a));
    if (options->folder && options->no_audio) {
        TRY(adopt_earlier_audio(&a->stems[PLAIN], a->findings));
        TRY(adopt_earlier_audio(&a->stems[ENHANCED], a->findings));
    }
    TRY(make_record(a, &record));
    if (options->folder) {
        TRY(save(a, &record));
    }
    a->call->result->record[a->index] = record;
    return TYTO_OK;
}

tyto_status analyse_input(struct scene_call *call, int index) {
    struct analysis a = {.call = call, .index = index};
    tyto_status status = live_end(&a.watch, analyse(&a));
    arena_release(&a.arena);
    release_turn_log(&a.turns);
    release_residual_meter(&a.meter);
    return status;
}
