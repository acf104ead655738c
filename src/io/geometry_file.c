#include "io/array_file.h"

#include "io/array_table.h"
#include "io/headings.h"

#include <string.h>

/* 0 if the heading names no unit, and NAN if it is not known. */
static double metres_of(const char *heading) {
    char unit[UNIT_SIZE];
    heading_unit(heading,
                 WORDS("x", "y", "z", "pos", "position", "coord", "coordinate", "axis", "mic",
                       "microphone", "loc", "location", "xpos", "ypos", "zpos", "r", "radius",
                       "rho", "distance"),
                 unit);
    if (strcmp(unit, "in") == 0 || strcmp(unit, "\"") == 0 || strstr(heading, "(in)") ||
        strstr(heading, "[in]")) {
        return 0.0254;
    }
    if (length_unit_in(heading) && !strstr(unit, "µ") && !strstr(unit, "μ")) {
        return metres_per(length_unit_in(heading));
    }
    bool names_axis = heading_has_any(heading, WORDS("x", "y", "z", "r", "radius"));
    return unit[0] != '\0' && (names_axis || strpbrk(heading, "([")) ? NAN : 0;
}

/* Gives each column's factor to the first unit that any names. */
static tyto_status find_units(tyto_context *context, const char *path,
                              const struct number_table *table, const int column[3], bool has_unit,
                              double factor[3], double *metres) {
    *metres = 0;
    for (int axis = 0; axis < 3; axis++) {
        const char *heading =
            table->heading && column[axis] >= 0 ? table->heading[column[axis]] : "";
        double own = metres_of(heading);
        if (isnan(own) && !has_unit) {
            return BAD_INPUT(context,
                             "%s: the unit of \"%.40s\" is not known; write m, cm, mm, in or ft, "
                             "or give {@array.unit}",
                             path, heading);
        }
        if (*metres == 0 && own > 0) {
            *metres = own;
        }
        factor[axis] = own > 0 ? own / *metres : 1;
    }
    return TYTO_OK;
}

/* Finds the columns of x, y and z; -1 for a z that is not there. */
static tyto_status find_coordinates(tyto_context *context, const char *path,
                                    const struct number_table *table, int column[3]) {
    column[0] = table_find(table, "x");
    column[1] = table_find(table, "y");
    column[2] = table_find(table, "z");
    if (column[0] >= 0 && column[1] >= 0 && column[0] != column[1]) {
        return TYTO_OK;
    }
    if ((column[0] >= 0) != (column[1] >= 0) && column[2] >= 0 &&
        column[2] != max_int(column[0], column[1])) {
        return BAD_INPUT(
            context,
            "%s has %s and z alone, so the array stands upright. For a map, head the two "
            "columns x and y; for a scene, add the third",
            path, column[0] >= 0 ? "x" : "y");
    }
    int first = table->columns >= 3 && table_column_counts(table, 0);
    int count = table->columns - first;
    if (count != 2 && count != 3) {
        return BAD_INPUT(context,
                         "%s has %d column%s of numbers; a geometry has x, y and perhaps z. Name "
                         "them in a header, and separate decimal-comma numbers with semicolons",
                         path, table->columns, table->columns == 1 ? "" : "s");
    }
    for (int axis = 0; axis < 3; axis++) {
        column[axis] = axis < count ? first + axis : -1;
    }
    return TYTO_OK;
}

#define ANGLE_WORDS WORDS("angle", "theta", "phi", "θ", "φ", "ϕ", "deg", "degrees", "rad")

/* The columns of a polar table; -1 for those that it lacks. */
struct polar_columns {
    int azimuth, elevation, colatitude, radius, z;
};

static bool is_polar(const struct number_table *table) {
    return (table_find(table, "x") < 0 || table_find(table, "y") < 0) &&
           (table_find_any(table, ANGLE_WORDS) >= 0 ||
            table_find_any(table, WORDS("azimuth", "az", "azi", "elevation", "colatitude", "radius",
                                        "r")) >= 0);
}

/* Physics and mathematics swap theta and phi, so such a name will do only for a lone angle. */
static tyto_status find_polar_columns(tyto_context *context, const char *path,
                                      const struct number_table *table, struct polar_columns *c) {
    *c = (struct polar_columns){
        .azimuth = table_find_any(table, WORDS("azimuth", "az", "azi", "longitude")),
        .elevation = table_find_any(table, WORDS("elevation", "el", "ele", "elev", "latitude")),
        .colatitude =
            table_find_any(table, WORDS("colatitude", "colat", "inclination", "zenith", "polar")),
        .radius = table_find_any(table, WORDS("radius", "r", "rho", "distance")),
        .z = table_find_any(table, WORDS("z", "height"))};
    int unclear = -1, unclear_count = 0;
    for (int i = 0; i < table->columns; i++) {
        if (i != c->azimuth && i != c->elevation && i != c->colatitude && i != c->radius &&
            heading_has_any(table->heading[i], ANGLE_WORDS)) {
            unclear = i;
            unclear_count++;
        }
    }
    if (unclear_count > (c->azimuth < 0)) {
        return BAD_INPUT(
            context,
            "%s: \"%.40s\" does not say whether it counts from the pole. Head the angle "
            "round z \"azimuth\", and the other \"colatitude\" if it counts from the pole "
            "or \"elevation\" if from the horizon",
            path, table->heading[unclear]);
    }
    if (c->azimuth < 0) {
        c->azimuth = unclear;
    }
    if (c->azimuth < 0 || c->radius < 0 || (c->elevation >= 0 && c->colatitude >= 0)) {
        return BAD_INPUT(
            context,
            "%s: a polar geometry needs the columns radius and azimuth, and perhaps one "
            "of elevation, colatitude and z",
            path);
    }
    return TYTO_OK;
}

/* Gives the table the columns x, y and z in place of its polar ones. */
static tyto_status make_cartesian(tyto_context *context, struct arena *arena, const char *path,
                                  bool has_unit, struct number_table *table, double *metres) {
    struct polar_columns c;
    TRY(find_polar_columns(context, path, table, &c));
    int tilt = max_int(c.elevation, c.colatitude), angles[] = {c.azimuth, tilt};
    double radians[2] = {0}, factor[3], *value = NEW(arena, double, 3 * table->rows);
    if (!value) {
        return NO_MEMORY(context);
    }
    TRY(find_angle_units(context, path, table, angles, tilt >= 0 ? 2 : 1, radians));
    TRY(find_units(context, path, table, (int[]){c.radius, c.radius, tilt < 0 ? c.z : -1}, has_unit,
                   factor, metres));
    for (int row = 0; row < table->rows; row++) {
        double radius = factor[0] * table_value(table, row, c.radius),
               azimuth = radians[0] * table_value(table, row, c.azimuth),
               elevation = tilt >= 0 ? radians[1] * table_value(table, row, tilt) : 0;
        if (c.colatitude >= 0) {
            elevation = PI / 2 - elevation;
        }
        if (fabs(elevation) > PI / 2 + 1e-2) {
            return BAD_INPUT(
                context,
                "%s: \"%.40s\" is %g, so it seems to count from the %s; head it \"%s\" if so", path,
                table->heading[tilt], table_value(table, row, tilt),
                c.colatitude >= 0 ? "horizon" : "pole",
                c.colatitude >= 0 ? "elevation" : "colatitude");
        }
        value[3 * row] = radius * cos(elevation) * cos(azimuth);
        value[3 * row + 1] = radius * cos(elevation) * sin(azimuth);
        value[3 * row + 2] = tilt < 0 && c.z >= 0 ? factor[2] * table_value(table, row, c.z)
                                                  : radius * sin(elevation);
    }
    *table = (struct number_table){.rows = table->rows, .columns = 3, .value = value};
    return TYTO_OK;
}

tyto_status read_geometry(tyto_context *context, struct arena *arena, const char *path,
                          bool has_unit, struct geometry *geometry, double *metres) {
    static const struct xml_kind kind = {
        .item = "microphone", .count = 3, .attribute = {"x", "y", "z"}};
    struct array_table read;
    TRY(read_array_table(context, arena, path, &kind, &read));
    struct number_table *table = &read.table;
    TRY(refuse_units_in_cells(context, path, table,
                              WORDS("x", "y", "z", "height", "r", "radius", "azimuth", "az",
                                    "elevation", "el", "colatitude", "inclination", "theta",
                                    "phi")));
    int column[3] = {0, 1, 2};
    double factor[3] = {1, 1, 1};
    if (is_polar(table)) {
        TRY(make_cartesian(context, arena, path, has_unit, table, metres));
    } else {
        /* MATLAB and Acoular keep a row for each coordinate. */
        if (table->rows <= 3 && table->columns >= 4 && table_find(table, "x") < 0 &&
            !table_column_counts(table, 0)) {
            TRY(transpose_table(context, arena, table));
        }
        TRY(find_coordinates(context, path, table, column));
        TRY(find_units(context, path, table, column, has_unit, factor, metres));
    }
    if (table->rows > MAX_CHANNELS) {
        return BAD_INPUT(context, "%s has more than %d microphones", path, MAX_CHANNELS);
    }
    *geometry = (struct geometry){.count = table->rows,
                                  .position = NEW(arena, tyto_point, table->rows),
                                  .stream_channels = read.stream_channels,
                                  .first_channel = read.first_channel};
    if (!geometry->position) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < table->rows; i++) {
        geometry->position[i] =
            (tyto_point){factor[0] * table_value(table, i, column[0]),
                         factor[1] * table_value(table, i, column[1]),
                         column[2] >= 0 ? factor[2] * table_value(table, i, column[2]) : 0};
    }
    return TYTO_OK;
}
