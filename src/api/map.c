#include "api/arguments.h"
#include "api/map_batch.h"
#include "base/team.h"

#include <stdlib.h>

tyto_map_options tyto_map_defaults(void) {
    return (tyto_map_options){.distance_m = NAN, .overlap_percent = 50};
}

static void remember_request(tyto_map_result *result, const tyto_input *inputs, int count,
                             const tyto_map_options *options) {
    struct arena *arena = &result->arena;
    result->options = *options;
    result->options.array.name = result->options.calibration = result->options.model = NULL;
    result->options.array.channels = result->options.array.exclude = NULL;
    result->options.array.positions = NULL;
    result->options.frequencies_hz = NULL;
    result->options.region = NULL;
    result->options.mach = result->options.reference = NULL;
    result->array_name = options->array.name ? valid_utf8(arena, options->array.name) : NULL;
    result->calibration = options->calibration ? valid_utf8(arena, options->calibration) : NULL;
    result->model = options->model ? valid_utf8(arena, options->model) : NULL;
    result->background = options->background ? valid_utf8(arena, options->background) : NULL;
    result->options.background = NULL;
    result->options.ground_y_m = result->options.shear_layer_z_m = NULL;
    tyto_named_region *sums = COPY(arena, options->sums, options->sum_count);
    for (int i = 0; sums && i < options->sum_count; i++) {
        sums[i].name = valid_utf8(arena, sums[i].name);
    }
    result->options.sums = sums;
    const char *named[] = {options->array.name, options->calibration, options->model,
                           options->background};
    result->files = NEW(arena, const char *, count + COUNT_OF(named));
    result->inputs = NEW(arena, tyto_input, count);
    result->file_count = count + COUNT_OF(named);
    for (int i = 0; i < result->file_count && !arena->failed; i++) {
        const char *path = i >= count                 ? named[i - count]
                           : is_in_memory(&inputs[i]) ? NULL
                                                      : inputs[i].path;
        result->files[i] = path ? arena_format(arena, "%s", path) : NULL;
        if (i < count) {
            result->inputs[i] = (tyto_input){.path = result->files[i],
                                             .rate_hz = inputs[i].rate_hz,
                                             .channels = inputs[i].channels,
                                             .raw = inputs[i].raw};
        }
    }
}

void append_case(tyto_map_result *result, struct case_record *record) {
    *(result->last ? &result->last->next : &result->first) = record;
    result->last = record;
    record->next = NULL;
    record->index = result->cases++;
    for (int i = 0; i < record->bands; i++) {
        record->band[i].band.case_index = record->index;
    }
    for (int i = 0; i < record->ranked; i++) {
        record->ranking[i].case_index = record->index;
    }
    for (int i = 0; i < record->echoes; i++) {
        record->echo[i].case_index = record->index;
    }
    result->bands += record->bands;
}

/* Maps the one case that is waiting, and tells the caller. */
static tyto_status tell_case(struct map_batch *batch) {
    tyto_context *context = batch->request->context;
    tyto_map_result *result = batch->result;
    TRY(batch_run(batch));
    TRY(tell_line(context, result->options.on_line, result->options.line_user, "map",
                  case_json(result, result->last)));
    if (!result->options.with_maps && !result->options.difference) {
        warn_of_findings(context, result);
        arena_release(&result->findings);
        result->first = result->last = NULL;
        result->bands = 0;
    }
    return TYTO_OK;
}

static tyto_status add_input(struct map_batch *batch, struct arena *arena, const tyto_input *given,
                             int number, int inputs) {
    struct map_input input;
    TRY(map_input_open(batch->request, arena, given, &input));
    input.index = number;
    for (int i = 0;; i++) {
        double done = 0;
        TRY(find_case(&input, i, &done));
        if (done < 0) {
            return TYTO_OK;
        }
        batch->done_after = (number + done) / inputs;
        TRY(batch_add(batch, &input, i));
        TRY(batch->result->options.on_line ? tell_case(batch) : TYTO_OK);
    }
}

static void index_findings(tyto_map_result *result) {
    for (const struct case_record *record = result->first; record; record = record->next) {
        result->ranked += record->ranked;
        result->echoes += record->echoes;
    }
    result->band = NEW(&result->arena, const tyto_band *, result->bands);
    result->ranking = NEW(&result->arena, const tyto_ranked_source *, result->ranked);
    result->echo = NEW(&result->arena, const tyto_echo *, result->echoes);
    int bands = 0, ranked = 0, echoes = 0;
    for (const struct case_record *record = result->first; record && !result->arena.failed;
         record = record->next) {
        for (int i = 0; i < record->bands; i++) {
            result->band[bands++] = &record->band[i].band;
        }
        for (int i = 0; i < record->ranked; i++) {
            result->ranking[ranked++] = &record->ranking[i];
        }
        for (int i = 0; i < record->echoes; i++) {
            result->echo[echoes++] = &record->echo[i];
        }
    }
}

static tyto_status complete(tyto_context *context, tyto_map_result *result) {
    if (team_leads(context)) {
        warn_of_findings(context, result);
    }
    result->warnings = context->warnings.count;
    result->warning = NEW(&result->arena, const char *, result->warnings);
    for (int i = 0; result->warning && i < result->warnings; i++) {
        result->warning[i] = valid_utf8(&result->arena, context->warnings.message[i]);
    }
    index_findings(result);
    return result->arena.failed ? NO_MEMORY(context) : TYTO_OK;
}

static tyto_status map_all(struct map_batch *batch, const tyto_input *inputs, int count) {
    tyto_context *context = batch->request->context;
    if (context->team.size > 1 && batch->result->options.on_line) {
        return BAD_ARGUMENT(context, "JSON lines come from one process only");
    }
    for (int i = 0; i < count; i++) {
        struct arena arena = {0};
        tyto_status status =
            team_owns(context, i) ? add_input(batch, &arena, &inputs[i], i, count) : TYTO_OK;
        arena_release(&arena);
        TRY(status);
    }
    TRY(batch_run(batch));
    TRY(join_cases(context, batch->result, count));
    if (batch->result->options.difference && batch->result->cases < 2) {
        return BAD_ARGUMENT(batch->request->context, "--difference needs at least two cases");
    }
    return complete(batch->request->context, batch->result);
}

tyto_status tyto_map_inputs(tyto_context *context, const tyto_input *inputs, int input_count,
                            const tyto_map_options *options, tyto_map_result **result) {
    context_begin(context);
    *result = NULL;
    if (input_count < 1) {
        return BAD_ARGUMENT(context, "there is no input to map");
    }
    struct map_request request;
    struct map_batch batch = {.request = &request, .result = calloc(1, sizeof **result)};
    if (!batch.result) {
        return NO_MEMORY(context);
    }
    tyto_status status = map_request_create(context, &batch.result->arena, options, &request);
    if (status == TYTO_OK) {
        remember_request(batch.result, inputs, input_count, options);
        status =
            batch.result->arena.failed ? NO_MEMORY(context) : map_all(&batch, inputs, input_count);
    }
    arena_release(&batch.arena);
    if (status == TYTO_OK) {
        *result = batch.result;
    } else {
        tyto_map_destroy(batch.result);
    }
    return status;
}

void tyto_map_destroy(tyto_map_result *result) {
    if (result) {
        arena_release(&result->findings);
        arena_release(&result->arena);
        free(result);
    }
}

int tyto_map_band_count(const tyto_map_result *result) {
    return result->bands;
}

const tyto_band *tyto_map_band(const tyto_map_result *result, int index) {
    return index >= 0 && index < result->bands ? result->band[index] : NULL;
}

int tyto_map_ranked_count(const tyto_map_result *result) {
    return result->ranked;
}

const tyto_ranked_source *tyto_map_ranked(const tyto_map_result *result, int index) {
    return index >= 0 && index < result->ranked ? result->ranking[index] : NULL;
}

int tyto_map_echo_count(const tyto_map_result *result) {
    return result->echoes;
}

const tyto_echo *tyto_map_echo(const tyto_map_result *result, int index) {
    return index >= 0 && index < result->echoes ? result->echo[index] : NULL;
}
