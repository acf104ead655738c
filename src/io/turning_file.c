/* Tables of an array's yaw, pitch and roll over time. */
#include "io/series.h"

/* A table that begins after this many seconds has a clock's time, and not the recording's. */
#define LATEST_START_S 600.0
/* Radians stay below this number, a little over a turn. An array that turns by so few degrees needs
 * no table. */
#define MOST_RADIANS 6.3

static tyto_status check_angles(tyto_context *context, const char *path,
                                const struct series *series) {
    double largest = 0;
    for (int i = 0; i < series->rows * SERIES_QUANTITIES; i++) {
        if (!series->has_unit[i % SERIES_QUANTITIES]) {
            largest =
                fmax(largest, fabs(series->value[i / SERIES_QUANTITIES][i % SERIES_QUANTITIES]));
        }
    }
    if (largest > 0 && largest < MOST_RADIANS) {
        return BAD_INPUT(context,
                         "%s: no angle is beyond %g, so they may be radians; state the unit in the "
                         "header, as in 'yaw (rad)' or 'yaw (deg)'",
                         path, largest);
    }
    return TYTO_OK;
}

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
    TRY(check_angles(context, path, &series));
    struct rotation *rotation = NEW(arena, struct rotation, series.rows);
    for (int i = 0; rotation && i < series.rows; i++) {
        rotation[i] = rotation_of(series.value[i][0], series.value[i][1], series.value[i][2]);
    }
    *turning = (struct turning){.poses = series.rows,
                                .time_s = series.time_s,
                                .rotation = rotation,
                                .seconds_are_assumed = !series.time_has_unit};
    return rotation ? TYTO_OK : NO_MEMORY(context);
}
