#include "harness.h"
#include "io/dcase.h"

tyto_status read_fuzzed(tyto_context *context, struct arena *arena, const char *path) {
    struct event_list list;
    TRY(read_events(context, arena, path, &list));
    return check_classes(context, path, &list, 13);
}
