#include "harness.h"
#include "io/mesh/file.h"

tyto_status read_fuzzed(tyto_context *context, struct arena *arena, const char *path) {
    struct mesh mesh;
    double metres = 0;
    return read_mesh(context, arena, path, &mesh, &metres);
}
