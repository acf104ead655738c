#include "tyto/score.h"
#include "api/text.h"
#include "options/table.h"
#include "output/scores.h"
#include "run/score/score.h"
#include <stdlib.h>

tyto_status tyto_score_map(tyto_context *context, const char *truth, const char *sources,
                           const tyto_array_options *array, tyto_map_score **score) {
    context_begin(context);
    *score = NULL;
    TRY(check_options(context, tyto_array_table, array));
    *score = calloc(1, sizeof **score);
    if (!*score) {
        return NO_MEMORY(context);
    }
    const char *inputs[] = {truth, sources, array->name ? array->name : ""};
    for (int i = 0; i < COUNT_OF(inputs); i++) {
        (*score)->inputs[i] = arena_format(&(*score)->arena, "%s", inputs[i]);
    }
    struct arena arena = {0};
    tyto_status status =
        (*score)->arena.failed ? NO_MEMORY(context) : score_mapping(context, &arena, array, *score);
    arena_release(&arena);
    if (status != TYTO_OK) {
        tyto_map_score_destroy(*score);
        *score = NULL;
    }
    return status;
}

void tyto_map_score_destroy(tyto_map_score *score) {
    if (score) {
        arena_release(&score->arena);
        free(score);
    }
}

tyto_status tyto_map_score_text(tyto_context *context, const tyto_map_score *score,
                                tyto_format format, char **text) {
    context_begin(context);
    *text = NULL;
    struct text built = {0};
    print_map_score(&built, score, format);
    return hand_over_text(context, &built, text);
}

tyto_status tyto_map_score_save(tyto_context *context, const tyto_map_score *score,
                                const char *folder) {
    context_begin(context);
    return save_map_score(context, score, folder);
}

tyto_status tyto_score_scene(tyto_context *context, const char *reference, const char *prediction,
                             int classes, tyto_scene_score **score) {
    context_begin(context);
    *score = calloc(1, sizeof **score);
    tyto_status status =
        *score ? score_scenes(context, reference, prediction, classes, *score) : NO_MEMORY(context);
    if (status != TYTO_OK) {
        tyto_scene_score_destroy(*score);
        *score = NULL;
    }
    return status;
}

void tyto_scene_score_destroy(tyto_scene_score *score) {
    if (score) {
        arena_release(&score->arena);
        free(score);
    }
}

tyto_status tyto_scene_score_text(tyto_context *context, const tyto_scene_score *score,
                                  tyto_format format, char **text) {
    context_begin(context);
    *text = NULL;
    struct text built = {0};
    print_scene_score(&built, score, format);
    return hand_over_text(context, &built, text);
}
