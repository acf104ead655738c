/* The names of a scene's results, and the files that are written at its end. */
#include "api/scene_result.h"
#include "io/dcase.h"
#include "io/folder.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* NAME is a folder and NAME.csv a file, and some file systems ignore case. */
static bool names_clash(const char *a, const char *b) {
    size_t shorter = strlen(a) < strlen(b) ? strlen(a) : strlen(b);
    const char *rest = strlen(a) > shorter ? a + shorter : b + shorter;
    return strncasecmp(a, b, shorter) == 0 && (*rest == '\0' || strcasecmp(rest, ".csv") == 0);
}

const char *free_name(struct arena *arena, const char *path, const char *const *taken, int count) {
    const char *stem = path_stem(arena, path ? path : "-");
    stem = stem && (stem[strspn(stem, ".")] == '\0' || strcmp(stem, "-") == 0) ? "input" : stem;
    const char *name = stem;
    for (int other = 0, copy = 1; name && other < count; other++) {
        if (names_clash(name, taken[other])) {
            name = arena_format(arena, "%s-%d", stem, ++copy);
            other = -1;
        }
    }
    return name;
}

static bool is_earlier_result(const char *name) {
    int end = 0;
    (void)sscanf(name, "object-%*[0-9].wav%n", &end);
    return (end > 0 && name[end] == '\0') || strcmp(name, RESIDUAL_FILE) == 0 ||
           strcmp(name, "report.html") == 0;
}

tyto_status save_scene(const tyto_scene_options *options, const tyto_scene_result *result,
                       const struct scene_record *record, const char *name,
                       const struct text *found, const struct stem_files *stems) {
    struct output *output = stems->output;
    struct event_list events = {(int)(found->length / sizeof(struct event)),
                                (struct event *)(void *)found->data};
    struct output beside = *output;
    beside.folder = options->folder;
    beside.newest = NULL;
    const char *list_name = arena_format(output->arena, "%s.csv", name);
    if (!list_name) {
        return NO_MEMORY(output->context);
    }
    struct text text = {0};
    for (int i = 0; i < events.count; i++) {
        events.event[i].class_index = record->scene.objects[events.event[i].source - 1].class_index;
        print_event(&text, &events.event[i], options->cartesian);
    }
    TRY(output_write_text(&beside, list_name, &text));
    json_print(&text, scene_json(result, record));
    TRY(output_write_text(output, "objects.json", &text));
    if (!options->no_report) {
        tyto_status status =
            print_scene_report(output->context, result, record, &events, stems, &text);
        status = status == TYTO_OK ? output_write_text(output, "report.html", &text) : status;
        text_release(&text);
        TRY(status);
    }
    TRY(output_commit(output, is_earlier_result));
    return output_commit(&beside, NULL);
}
