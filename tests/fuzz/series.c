#include "io/series.h"
#include "harness.h"

tyto_status read_fuzzed(tyto_context *context, struct arena *arena, const char *path) {
    struct turning turning;
    return read_turning(context, arena, path, &turning);
}
