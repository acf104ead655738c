#include "tyto/scene.h"
#include "api/text.h"
#include "options/table.h"
#include "output/scene/text.h"
#include "run/scene/run.h"
#include <stdlib.h>

tyto_status tyto_scene_inputs(tyto_context *context, const tyto_input *inputs, int input_count,
                              const tyto_scene_options *options, tyto_scene_result **result) {
    context_begin(context);
    *result = NULL;
    TRY(check_options(context, tyto_scene_table, options));
    TRY(check_inputs(context, inputs, input_count));
    *result = calloc(1, sizeof **result);
    if (!*result) {
        return NO_MEMORY(context);
    }
    (*result)->scenes = input_count;
    bool whole = false;
    tyto_status status = run_scenes(context, inputs, options, *result, &whole);
    if (!whole) {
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

tyto_status tyto_scene_text(tyto_context *context, const tyto_scene_result *result,
                            tyto_format format, char **text) {
    context_begin(context);
    *text = NULL;
    struct text built = {0};
    print_scenes(&built, result, format);
    return hand_over_text(context, &built, text);
}
