#include "api/arguments.h"
#include "api/recorded_scenes.h"
#include "api/score_separation.h"
#include "dsp/assignment.h"
#include "io/cells.h"
#include "io/dcase.h"
#include "io/folder.h"
#include "scene/metrics.h"
#include "tyto/score.h"

#include <stdlib.h>

struct tyto_scene_score {
    struct arena arena;
    struct class_names names; /* may be fewer than the classes */
    int files;
    struct seld_tally tally;
    struct separation_tally separation;
};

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
    TRY(CHECK_BOUNDS(context, {"--classes", classes, 1, MAX_CLASSES, true}));
    TRY(list_by_name(context, arena, subfolder_or_whole(arena, s->reference, LABEL_FOLDER),
                     LIST_CSV, SEARCH_DEPTH, &s->truths));
    TRY(list_by_name(context, arena, subfolder_or_whole(arena, s->reference, MIXTURE_FOLDER),
                     LIST_AUDIO, 0, &s->mixtures));
    TRY(list_by_name(context, arena, subfolder_or_whole(arena, s->prediction, LABEL_FOLDER),
                     LIST_CSV, SEARCH_DEPTH, &s->founds));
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

tyto_status tyto_score_scene(tyto_context *context, const char *reference, const char *prediction,
                             int classes, tyto_scene_score **score) {
    context_begin(context);
    *score = calloc(1, sizeof **score);
    struct scoring scoring = {
        .context = context, .reference = reference, .prediction = prediction, .score = *score};
    tyto_status status = *score ? run(&scoring, classes) : NO_MEMORY(context);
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

static const char *class_name(const tyto_scene_score *score, int index, char number[16]) {
    format_into(number, 16, "%d", index);
    return index < score->names.count ? score->names.name[index] : number;
}

static json_t *score_json(struct seld_score s) {
    return json_pack("{sfsfsfsfsf}", "er", s.er, "f", s.f, "le", s.le, "lr", s.lr, "seld", s.seld);
}

static void print_json(struct text *text, const tyto_scene_score *score) {
    const struct separation_tally *audio = &score->separation;
    json_t *classes = json_object();
    for (int c = 0; c < score->tally.classes; c++) {
        char number[16];
        classes = json_with(classes, class_name(score, c, number),
                            json_with(score_json(class_score(&score->tally, c)), "references",
                                      json_integer((json_int_t)score->tally.class[c].references)));
    }
    json_print(text,
               json_updated(score_json(macro_score(&score->tally)),
                            json_pack("{sososisoso}", "si_sdri_db",
                                      json_finite(audio->si_sdri / audio->sources), "sdri_db",
                                      json_finite(audio->sdri / audio->sources), "files",
                                      score->files, "micro", score_json(micro_score(&score->tally)),
                                      "classes", classes)));
}

static void print_row(struct text *text, bool csv, const char *name, struct seld_score s) {
    if (csv) {
        print_text_cell(text, name);
        text_print(text, ",%.6f,%.6f,%.4f,%.6f,%.6f,", s.er, s.f, s.le, s.lr, s.seld);
    } else {
        text_print(text, "%6.3f %6.3f %9.1f %6.3f %6.3f  %s", s.er, s.f, s.le, s.lr, s.seld, name);
    }
}

static void print_rows(struct text *text, const tyto_scene_score *score, bool csv) {
    const struct separation_tally *audio = &score->separation;
    const char *end = csv ? ",\n" : "\n";
    text_print(text, "%s\n",
               csv ? "class,er,f,le_deg,lr,seld,si_sdri_db,sdri_db"
                   : "    ER      F  LE (deg)     LR   SELD");
    print_row(text, csv, "macro", macro_score(&score->tally));
    if (csv && audio->sources > 0) {
        text_print(text, "%.3f,%.3f\n", audio->si_sdri / audio->sources,
                   audio->sdri / audio->sources);
    } else {
        text_print(text, "%s", end);
    }
    print_row(text, csv, "micro", micro_score(&score->tally));
    text_print(text, "%s%s", end, csv ? "" : "\n");
    for (int c = 0; c < score->tally.classes; c++) {
        char number[16];
        print_row(text, csv, class_name(score, c, number), class_score(&score->tally, c));
        text_print(text, "%s", end);
    }
    if (!csv && audio->sources > 0) {
        text_print(text, "\nSI-SDRi %.2f dB and SDRi %.2f dB, over %d sources\n",
                   audio->si_sdri / audio->sources, audio->sdri / audio->sources, audio->sources);
    }
}

tyto_status tyto_scene_score_text(tyto_context *context, const tyto_scene_score *score,
                                  tyto_format format, char **text) {
    context_begin(context);
    *text = NULL;
    struct text built = {0};
    if (format == TYTO_FORMAT_JSON) {
        print_json(&built, score);
    } else {
        print_rows(&built, score, format == TYTO_FORMAT_CSV);
    }
    return hand_over_text(context, &built, text);
}
