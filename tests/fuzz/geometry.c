#include "harness.h"
#include "io/array_file.h"

tyto_status read_fuzzed(tyto_context *context, struct arena *arena, const char *path) {
    struct geometry geometry;
    struct calibration calibration;
    tyto_unit unit = TYTO_UNIT_AUTO;
    tyto_status status = read_calibration(context, arena, path, &calibration);
    return status == TYTO_OK ? status : read_geometry(context, arena, path, &geometry, &unit);
}
