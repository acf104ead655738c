#include "harness.h"
#include "io/array_file.h"

tyto_status read_fuzzed(tyto_context *context, struct arena *arena, const char *path) {
    struct geometry geometry;
    struct calibration calibration;
    double metres = 0;
    tyto_status status = read_calibration(context, arena, path, &calibration);
    return status == TYTO_OK ? status
                             : read_geometry(context, arena, path, false, &geometry, &metres);
}
