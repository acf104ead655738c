/* Tables of an array's yaw, pitch and roll over time. */
#include "io/series.h"

#define LATEST_START_S 600.0 /* a later one is a clock's time */

tyto_status read_turning(tyto_context *context, struct arena *arena, const char *path,
                         struct turning *turning) {
    static const struct series_unit units[] = {{"deg", 1},        {"degrees", 1},        {"°", 1},
                                               {"rad", 180 / PI}, {"radians", 180 / PI}, {0}};
    static const char *const aliases[] = {"heading", "azimuth", "pan", "tilt",  "elevation", "bank",
                                          "psi",     "theta",   "phi", "angle", NULL};
    struct series series;
    TRY(read_series(context, arena, path,
                    &(struct series_layout){
                        .name = {"yaw", "pitch", "roll"}, .units = units, .aliases = aliases},
                    &series));
    if (series.time_s[0] > LATEST_START_S) {
        return BAD_INPUT(context,
                         "%s begins at %g s, but its time must count from the recording's start",
                         path, series.time_s[0]);
    }
    struct rotation *rotation = NEW(arena, struct rotation, series.rows);
    for (int i = 0; rotation && i < series.rows; i++) {
        rotation[i] = rotation_of(series.value[i][0], series.value[i][1], series.value[i][2]);
    }
    *turning =
        (struct turning){.poses = series.rows, .time_s = series.time_s, .rotation = rotation};
    return rotation ? TYTO_OK : NO_MEMORY(context);
}
