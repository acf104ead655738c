#include "input/scene_set.h"
#include "io/json.h"
#include "io/table.h"
#include "scene/scene.h"
#include <string.h>
#include <unistd.h>

enum { CLASS_LIST_LIMIT = 1 << 20 };

tyto_status name_recorded_classes(tyto_context *context, struct arena *arena, const char *folder,
                                  struct class_names *names) {
    const char *path = arena_format(arena, "%s/" CLASS_LIST, folder), *text = NULL;
    *names = dcase_classes();
    if (path && access(path, F_OK) != 0) {
        return TYTO_OK;
    }
    TRY(path ? read_text(context, arena, path, CLASS_LIST_LIMIT, &text) : NO_MEMORY(context));
    char *lines = (char *)valid_utf8(arena, text), *rest = NULL;
    *names = (struct class_names){0, NEW(arena, const char *, MAX_CLASSES)};
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    for (char *line = strtok_r(lines, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        if (names->count == MAX_CLASSES) {
            return BAD_INPUT(context, "%s lists more than %d classes", path, MAX_CLASSES);
        }
        names->name[names->count++] = line;
    }
    return names->count > 0 ? TYTO_OK : BAD_INPUT(context, "%s lists no class", path);
}
