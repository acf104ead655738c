#include "run/map/run.h"

#include "array/air.h"
#include "base/communicator.h"
#include "input/bounds.h"
#include "options/table.h"
#include "output/folder/digest.h"
#include "output/lines.h"
#include "output/map/film.h"
#include "output/map/save.h"
#include "output/map/text.h"
#include "output/map/view.h"
#include "run/map/batch.h"
#include "run/map/stretch.h"

#include <stdlib.h>

static void remember_request(tyto_map_result *result, const tyto_input *inputs, int count,
                             const tyto_map_options *options) {
    struct arena *arena = &result->arena;
    result->options = *options;
    keep_options(arena, tyto_map_table, &result->options);
    result->array_name = options->array.name ? valid_utf8(arena, options->array.name) : NULL;
    result->calibration = options->calibration ? valid_utf8(arena, options->calibration) : NULL;
    result->model = options->model ? valid_utf8(arena, options->model) : NULL;
    result->surface = options->surface ? valid_utf8(arena, options->surface) : NULL;
    result->background = options->background ? valid_utf8(arena, options->background) : NULL;
    tyto_named_region *sums = COPY(arena, options->sums, options->sum_count);
    for (int i = 0; sums && i < options->sum_count; i++) {
        sums[i].name = valid_utf8(arena, sums[i].name);
        sums[i].corners = COPY(arena, sums[i].corners, sums[i].corner_count);
    }
    result->options.sums = sums;
    int named_count = 0;
    const char **named = list_option_inputs(arena, tyto_map_table, options, &named_count);
    result->files = list_input_files(arena, inputs, count, named, named_count, &result->file_count);
    result->inputs = NEW(arena, tyto_input, count);
    result->input_count = count;
    for (int i = 0; i < count && !arena->failed; i++) {
        result->inputs[i] = copy_file_input(arena, &inputs[i]);
    }
}

struct map_call {
    struct arena arena;
    tyto_map_options options;
    const tyto_input *inputs;
    int input_count;
    struct map_request request;
    struct map_batch batch;
    struct known_sources known;
    struct map_saver saver;
    struct film film;
    struct failures failures;
    bool whole; /* the result is, even if the call fails */
};

/* A run that is killed leaves its lines in the journal. */
static bool relay_line(void *user, const char *line) {
    struct map_call *call = user;
    if (call->saver.output.unfinished) {
        (void)output_journal(&call->saver.output, line); /* saving reports a full disk */
    }
    return !call->options.on_line || call->options.on_line(call->options.line_user, line);
}

static bool is_told(const struct map_call *call) {
    return call->options.on_line || call->options.on_view;
}

/* Maps the one case that is waiting, and tells the caller. */
static tyto_status tell_case(struct map_call *call) {
    tyto_context *context = call->request.context;
    tyto_map_result *result = call->batch.result;
    TRY(batch_run(&call->batch));
    if (call->options.before_view) {
        call->options.before_view(call->options.view_user, result->last->start);
    }
    if (call->options.on_view) {
        TRY(tell_line(context, call->options.on_view, call->options.view_user, "view",
                      view_json(result, result->last, LIVE_VIEW)));
    }
    drop_passing_maps(result);
    TRY(tell_line(context, relay_line, call, "map", case_json(result, result->last)));
    /* A stream has no known end, so what its files will need waits on their disk. */
    if (call->saver.output.drafts && call->saver.output.unfinished && !result->findings.pages) {
        arena_use_file(&result->findings, call->saver.output.folder);
    }
    if (call->options.on_line && !result->options.with_maps && !result->options.difference) {
        warn_of_findings(context, result);
        arena_release(&result->findings);
        result->first = result->last = NULL;
        result->bands = 0;
    }
    return TYTO_OK;
}

static tyto_status add_input(struct map_call *call, struct arena *arena, int number) {
    struct map_input input;
    TRY(map_input_open(&call->request, arena, &call->inputs[number], &input));
    input.index = number;
    TRY(start_cursor(&input, arena, &call->batch.result->findings));
    for (int i = 0; !live_has_ended(call->request.watch); i++) {
        double done = 0;
        TRY(find_case(&input, i, &done));
        if (done < 0) {
            break;
        }
        call->batch.done_after = (number + done) / call->input_count;
        TRY(batch_add(&call->batch, &input, i));
        if (is_told(call) || call->saver.output.unfinished) {
            TRY(tell_case(call));
        }
    }
    return TYTO_OK;
}

static tyto_status map_input(struct map_call *call, int number) {
    tyto_map_result *result = call->batch.result;
    struct arena arena = {0};
    int before = result->cases;
    tyto_status status = add_input(call, &arena, number);
    arena_release(&arena);
    result->skipped += result->cases == before;
    if (call->options.difference && result->cases == 0 && number == 0) {
        return status; /* the other cases have nothing to differ from */
    }
    if (status == TYTO_CANNOT_WRITE && call->saver.output.unfinished) {
        failures_add(&call->failures, call->request.context, status);
        return TYTO_OK;
    }
    return live_absorb(call->request.watch, failures_absorb(&call->failures, call->request.context,
                                                            call->input_count, status));
}

static tyto_status complete(tyto_context *context, tyto_map_result *result) {
    if (is_root_rank(context)) {
        warn_of_findings(context, result);
    }
    result->warnings = context->warnings.count;
    result->warning = NEW(&result->arena, const char *, result->warnings);
    result->caveat = NEW(&result->arena, const char *, result->warnings);
    for (int i = 0; !result->arena.failed && i < result->warnings; i++) {
        result->caveat[i] = valid_utf8(&result->arena, context->warnings.caveat[i]);
        result->warning[i] = valid_utf8(&result->arena, context->warnings.message[i]);
    }
    if (!result->options.on_line && !result->options.on_view) {
        renumber_by_energy(result);
    }
    index_findings(result);
    return result->arena.failed ? NO_MEMORY(context) : TYTO_OK;
}

static tyto_status prepare_folder(struct map_call *call) {
    tyto_context *context = call->request.context;
    TRY(map_saver_open(context, &call->arena, call->batch.result, call->options.folder,
                       &call->options.saving, &call->saver));
    call->request.saver = &call->saver;
    if (call->input_count == 1 && is_stream(call->inputs)) {
        if (call->options.saving.listen_count > 0) {
            return BAD_INPUT(context, "{@listen} needs a recording in a file, not a stream");
        }
        call->saver.output.unfinished = "unfinished";
        live_begin(call->request.watch, context);
    }
    return TYTO_OK;
}

static void name_origin(const struct map_call *call) {
    tyto_map_result *result = call->batch.result;
    int input = -1;
    for (const struct case_record *record = result->first; record; record = next_case(record)) {
        if (record->input_index != input) {
            input = record->input_index;
            add_to_origin(call->request.context, &result->origin, &call->inputs[input]);
        }
    }
}

/* Acoular's defaults suit few recordings, and a map does not show that. */
static void note_method(tyto_context *context, const struct map_method *method,
                        const tyto_map_options *options) {
    if (method->relative) {
        context_note(context, "%s shows places only, and its levels are not those of the sound",
                     method->title);
    }
    if (method->setting == SETTING_MODES && options->modes == 0) {
        context_warn(context,
                     "%s takes each bin to hold one source, and is wrong for more; give their "
                     "number as {@modes}",
                     method->title);
    }
    if (method->setting == SETTING_GAMMA && options->gamma == 0) {
        context_note(context, "%s is delay-and-sum unless {@gamma} is above 1", method->title);
    }
}

static tyto_status map_all(struct map_call *call) {
    tyto_context *context = call->request.context;
    tyto_map_result *result = call->batch.result;
    result->method = call->request.method;
    note_method(context, result->method, &call->options);
    remember_request(result, call->inputs, call->input_count, &call->options);
    if (result->arena.failed) {
        return NO_MEMORY(context);
    }
    if (context->communicator.size > 1 && is_told(call)) {
        return BAD_ARGUMENT(context, "JSON lines come from one process only");
    }
    if (call->options.folder && is_root_rank(context)) {
        TRY(prepare_folder(call));
    }
    bool films = call->options.saving.video && is_root_rank(context);
    if (films) {
        TRY(film_open(context, &call->arena, result, call->inputs, &call->options.saving,
                      &call->film));
    }
    for (int i = 0; i < call->input_count; i++) {
        if (owns_item(context, i)) {
            TRY(map_input(call, i));
        }
    }
    TRY(batch_run(&call->batch));
    TRY(join_cases(context, result, call->input_count));
    TRY(failures_join(&call->failures, context));
    if (result->cases > 0) {
        if (call->options.difference && result->cases < 2 && call->failures.count == 0) {
            TRY(live_absorb(call->request.watch,
                            BAD_ARGUMENT(context, "{@difference} needs at least two cases")));
        }
        if (call->options.with_maps) {
            name_origin(call);
        }
        TRY(complete(context, result));
        if (call->request.saver) {
            TRY(map_saver_save(&call->saver));
        }
        call->whole = true;
        if (films) {
            TRY(film_save(&call->film));
        }
    }
    return failures_report(&call->failures, context, call->input_count);
}

tyto_status run_mapping(tyto_context *context, const tyto_input *inputs, int input_count,
                        const tyto_map_options *options, tyto_map_result **result) {
    tyto_map_result *found = calloc(1, sizeof *found);
    if (!found) {
        return NO_MEMORY(context);
    }
    struct map_call call = {.options = *options, .inputs = inputs, .input_count = input_count};
    if (options->speed_of_sound == 0) {
        const double *celsius = options->temperature_celsius;
        call.options.speed_of_sound =
            celsius ? speed_in_dry_air(*celsius) : options->array.speed_of_sound;
    }
    call.options.with_maps |= options->folder || options->saving.video;
    call.batch =
        (struct map_batch){.request = &call.request, .result = found, .known = &call.known};
    tyto_status status = map_request_create(context, &found->arena, &call.options, &call.request);
    if (status == TYTO_OK) {
        status = live_end(call.request.watch, map_all(&call));
    }
    arena_release(&call.batch.arena);
    arena_release(&call.arena);
    if (call.whole) {
        *result = found;
    } else {
        destroy_map_result(found);
    }
    return status;
}
