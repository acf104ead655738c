#include "run/scene/run.h"

#include "base/communicator.h"
#include "input/array_setup.h"
#include "input/bounds.h"
#include "input/set_inputs.h"
#include "run/scene/batch.h"
#include "run/scene/priors.h"

static tyto_status run(struct scene_call *call, bool *whole) {
    tyto_context *context = call->context;
    const tyto_scene_options *options = call->options;
    tyto_scene_result *result = call->result;
    struct arena *arena = &result->arena;
    TRY(CHECK_BOUNDS(context, {"the number of inputs", result->scenes, 1, 1e6, false}));
    if (options->stop_s > 0 && options->stop_s * FRAME_RATE < first_frame_of(options) + 1 - 1e-6) {
        return BAD_ARGUMENT(context,
                            "{@stop_s} must lie at least a frame of 0.1 s after {@start_s}");
    }
    const char *shipped = options->low_latency ? TYTO_LOW_LATENCY_MODEL : NULL;
    TRY(load_scene_model(context, options->model ? options->model : shipped, &result->model));
    if (options->low_latency && !result->model->network->design.causal) {
        return BAD_ARGUMENT(context, "{@low_latency} needs a causal model, which %s is not",
                            result->model->name);
    }
    if (options->enhance && !result->model->network->design.separates) {
        return BAD_ARGUMENT(context, "{@enhance} needs a model that separates, which %s does not",
                            result->model->name);
    }
    TRY(read_priors(context, arena, result->model, &options->priors, &call->priors));
    TRY(load_small_array(context, arena, &options->array, &call->named));
    struct scene_inputs expanded;
    TRY(expand_scene_sets(context, arena, call->inputs, result->scenes, &options->array,
                          &expanded));
    call->inputs = expanded.input;
    result->scenes = expanded.count;
    result->array_name = options->array.name ? valid_utf8(arena, options->array.name) : NULL;
    result->record = NEW(arena, struct scene_record, result->scenes);
    call->folder = (struct scene_folder){.context = context,
                                         .options = options,
                                         .inputs = call->inputs,
                                         .input_count = result->scenes,
                                         .stem = expanded.name};
    TRY(plan_scene_folder(&call->folder, arena));
    struct failures failures = {0};
    TRY(analyse_batch(call, &failures));
    TRY(join_scenes(context, result));
    TRY(failures_join(&failures, context));
    for (int i = 0; i < result->scenes; i++) {
        tyto_scene *scene = &result->record[i].scene;
        if (!scene->name) {
            scene->input = call->inputs[i].path ? valid_utf8(arena, call->inputs[i].path) : NULL;
        }
    }
    note_report_sound(context, options, result);
    *whole = failures.count < result->scenes;
    return failures_report(&failures, context, result->scenes);
}

tyto_status run_scenes(tyto_context *context, const tyto_input *inputs,
                       const tyto_scene_options *options, tyto_scene_result *result, bool *whole) {
    struct front_end_cache cache = {0};
    struct scene_call call = {.context = context,
                              .options = options,
                              .inputs = inputs,
                              .result = result,
                              .records = &result->arena,
                              .cache = &cache};
    tyto_status status = run(&call, whole);
    arena_release(&cache.arena);
    return status;
}
