#include "api/map_batch.h"
#include "io/json.h"

#include <stdlib.h>

tyto_map_options tyto_map_defaults(void) {
    return (tyto_map_options){.distance_m = NAN, .overlap_percent = 50};
}

static void remember_request(tyto_map_result *result, const char *const *inputs, int count,
                             const tyto_map_options *options) {
    struct arena *arena = &result->arena;
    result->options = *options;
    result->options.array.name = result->options.calibration = result->options.model = NULL;
    result->options.array.channels = result->options.array.exclude = NULL;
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
    for (int i = 0; result->files && i < count + COUNT_OF(named); i++) {
        const char *path = i < count ? inputs[i] : named[i - count];
        if (path) {
            result->files[result->file_count++] = arena_format(arena, "%s", path);
        }
    }
}

static tyto_status add_input(struct map_batch *batch, struct arena *arena, const char *path,
                             int number, int inputs) {
    struct map_input input;
    TRY(map_input_open(batch->request, arena, path, &input));
    input.index = number;
    for (int i = 0; i < input.measurement.cases; i++) {
        batch->done_after = (number + (i + 1.0) / input.measurement.cases) / inputs;
        TRY(batch_add(batch, &input, i));
    }
    return TYTO_OK;
}

static tyto_status complete(tyto_context *context, tyto_map_result *result) {
    warn_of_findings(context, result);
    result->warnings = context->warnings.count;
    result->warning = NEW(&result->arena, const char *, result->warnings);
    const tyto_band **band = result->band = NEW(&result->arena, const tyto_band *, result->bands);
    for (int i = 0; result->warning && i < result->warnings; i++) {
        result->warning[i] = valid_utf8(&result->arena, context->warnings.message[i]);
    }
    for (const struct case_record *record = result->first; band && record; record = record->next) {
        for (int i = 0; i < record->bands; i++) {
            *band++ = &record->band[i].band;
        }
    }
    return result->arena.failed ? NO_MEMORY(context) : TYTO_OK;
}

static tyto_status map_all(struct map_batch *batch, const char *const *inputs, int count) {
    for (int i = 0; i < count; i++) {
        struct arena arena = {0};
        tyto_status status = add_input(batch, &arena, inputs[i], i, count);
        arena_release(&arena);
        TRY(status);
    }
    TRY(batch_run(batch));
    if (batch->result->options.difference && batch->result->cases < 2) {
        return BAD_ARGUMENT(batch->request->context, "--difference needs at least two cases");
    }
    return complete(batch->request->context, batch->result);
}

tyto_status tyto_map_files(tyto_context *context, const char *const *inputs, int input_count,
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
