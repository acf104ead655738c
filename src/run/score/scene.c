#include "dsp/assignment.h"
#include "input/bounds.h"
#include "input/scene_set.h"
#include "io/dcase.h"
#include "io/folder.h"
#include "run/score/score.h"
#include "run/score/separation.h"
#include "scene/metrics.h"

struct scoring {
    tyto_context *context;
    const char *reference, *prediction;
    struct named_paths truths, founds, mixtures;
    tyto_scene_score *score;
};

static tyto_status read_classified(const struct scoring *s, struct arena *arena, const char *path,
                                   struct event_list *list) {
    TRY(read_events(s->context, arena, path, list));
    return check_classes(s->context, path, list, s->score->tally.classes);
}

static tyto_status score_file(const struct scoring *s, struct arena *arena,
                              const struct named_path *file) {
    struct event_list truth, found = {0};
    const char *predicted = find_named(&s->founds, file->name),
               *mixture = find_named(&s->mixtures, file->name);
    TRY(read_classified(s, arena, file->path, &truth));
    if (predicted) {
        TRY(read_classified(s, arena, predicted, &found));
    } else {
        context_warn(s->context, "%s has no %s.csv, which counts as empty", s->prediction,
                     file->name);
    }
    if (!tally_events(&s->score->tally, &truth, &found)) {
        return BAD_INPUT(s->context, "%s.csv has more than %d rows of one class in a frame",
                         file->name, MAX_ASSIGNMENT);
    }
    const char *images = arena_format(arena, "%s/" IMAGE_FOLDER "/%s", s->reference, file->name);
    const char *objects = arena_format(arena, "%s/%s", s->prediction, file->name);
    return arena->failed                  ? NO_MEMORY(s->context)
           : mixture && is_folder(images) ? tally_separation(s->context, arena, mixture, images,
                                                             objects, &s->score->separation)
                                          : TYTO_OK;
}

static tyto_status run(struct scoring *s, int classes) {
    tyto_context *context = s->context;
    tyto_scene_score *score = s->score;
    struct arena *arena = &score->arena;
    TRY(CHECK_BOUNDS(context, {"{@classes}", classes, 1, MAX_CLASSES, true}));
    TRY(list_by_name(context, arena, subfolder_or_whole(arena, s->reference, LABEL_FOLDER),
                     LIST_LABELS, SEARCH_DEPTH, &s->truths));
    TRY(list_by_name(context, arena, subfolder_or_whole(arena, s->reference, MIXTURE_FOLDER),
                     LIST_AUDIO, 0, &s->mixtures));
    TRY(list_by_name(context, arena, subfolder_or_whole(arena, s->prediction, LABEL_FOLDER),
                     LIST_LABELS, SEARCH_DEPTH, &s->founds));
    TRY(name_recorded_classes(context, arena, s->reference, &score->names));
    score->tally.classes = classes > 0 ? classes : score->names.count;
    score->names.count = score->tally.classes == score->names.count ? score->names.count : 0;
    score->files = s->truths.count;
    if (score->files == 0) {
        return BAD_INPUT(context, "%s holds no CSV files of labels", s->reference);
    }
    for (int i = 0; i < s->founds.count; i++) {
        if (!find_named(&s->truths, s->founds.entry[i].name)) {
            context_warn(context, "%s has no reference, and is left out", s->founds.entry[i].path);
        }
    }
    for (int i = 0; i < score->files; i++) {
        TRY(context_progress(context, "scoring", (double)i / score->files));
        struct arena scratch = {0};
        tyto_status status = score_file(s, &scratch, &s->truths.entry[i]);
        arena_release(&scratch);
        TRY(status);
    }
    return TYTO_OK;
}

tyto_status score_scenes(tyto_context *context, const char *reference, const char *prediction,
                         int classes, tyto_scene_score *score) {
    struct scoring scoring = {
        .context = context, .reference = reference, .prediction = prediction, .score = score};
    return run(&scoring, classes);
}
