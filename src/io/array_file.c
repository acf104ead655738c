#include "io/array_file.h"

#include "base/text.h"
#include "io/file.h"
#include "io/headings.h"
#include "io/xml.h"

#include <ctype.h>
#include <string.h>

enum { FILE_LIMIT = 1 << 20 };

static tyto_status read_either(tyto_context *context, struct arena *arena, const char *path,
                               const struct xml_kind *kind, struct number_table *table) {
    if (has_extension(path, "xml")) {
        return parse_xml(context, arena, path, kind, table);
    }
    const char *text = NULL;
    TRY(read_text(context, arena, path, FILE_LIMIT, &text));
    if (text[strspn(text, " \t\r\n")] == '<') {
        return parse_xml(context, arena, path, kind, table);
    }
    TRY(parse_number_table(context, arena, path, text, table));
    return table->rows > 0 ? order_by_channel(context, arena, path, table)
                           : BAD_INPUT(context, "%s holds no numbers", path);
}

/* MATLAB and Acoular keep a row per coordinate. */
static bool transpose(struct arena *arena, struct number_table *table) {
    double *value = NEW(arena, double, table->rows * table->columns);
    for (int i = 0; value && i < table->rows * table->columns; i++) {
        value[i] = table_value(table, i % table->rows, i / table->rows);
    }
    *table = (struct number_table){.rows = table->columns, .columns = table->rows, .value = value};
    return value != NULL;
}

/* 0 if the heading names no unit, and NAN if it is not known. */
static double metres_of(const char *heading) {
    const struct {
        double metres;
        const char *const *names;
    } units[] = {
        {0.001, WORDS("mm", "millimetre", "millimetres", "millimeter", "millimeters")},
        {0.01, WORDS("cm", "centimetre", "centimetres", "centimeter", "centimeters")},
        {0.0254, WORDS("inch", "inches")},
        {0.3048, WORDS("ft", "foot", "feet")},
        {1, WORDS("m", "metre", "metres", "meter", "meters")},
    };
    char unit[UNIT_SIZE];
    heading_unit(heading,
                 WORDS("x", "y", "z", "pos", "position", "coord", "coordinate", "axis", "mic",
                       "microphone", "loc", "location", "xpos", "ypos", "zpos"),
                 unit);
    if (strcmp(unit, "in") == 0 || strcmp(unit, "\"") == 0 || strstr(heading, "(in)") ||
        strstr(heading, "[in]")) {
        return 0.0254;
    }
    for (int i = 0; i < COUNT_OF(units) && !strstr(unit, "µ") && !strstr(unit, "μ"); i++) {
        if (heading_has_any(heading, units[i].names)) {
            return units[i].metres;
        }
    }
    bool names_axis = heading_has_any(heading, WORDS("x", "y", "z"));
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
        *metres = *metres == 0 && own > 0 ? own : *metres;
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
    for (int cell = 0; table->cell_heading && cell < min_int(table->cells, table->row[0]->count);
         cell++) {
        const struct cell_row *row = table->row[0];
        if (isnan(row->number[cell]) &&
            isdigit((unsigned char)row->text[cell][row->text[cell][0] == '-']) &&
            heading_has_any(table->cell_heading[cell], WORDS("x", "y", "z"))) {
            return BAD_INPUT(
                context, "%s, line %d: \"%.40s\" is not a number; the unit goes into the header",
                path, row->line, row->text[cell]);
        }
    }
    if (column[0] >= 0 && column[1] >= 0 && column[0] != column[1]) {
        return TYTO_OK;
    }
    int polar =
        table_find_any(table, WORDS("azimuth", "az", "azi", "elevation", "colatitude", "angle",
                                    "theta", "phi", "radius", "r", "deg", "degrees", "rad"));
    if (polar >= 0 && table->heading) {
        return BAD_INPUT(context,
                         "%s has the column \"%.40s\", but a geometry needs x, y and perhaps z",
                         path, table->heading[polar]);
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

tyto_status read_geometry(tyto_context *context, struct arena *arena, const char *path,
                          bool has_unit, struct geometry *geometry, double *metres) {
    static const struct xml_kind kind = {
        .item = "microphone", .count = 3, .attribute = {"x", "y", "z"}};
    struct number_table table;
    TRY(read_either(context, arena, path, &kind, &table));
    if (table.rows <= 3 && table.columns >= 4 && table_find(&table, "x") < 0 &&
        !table_column_counts(&table, 0) && !transpose(arena, &table)) {
        return NO_MEMORY(context);
    }
    if (table.rows > MAX_CHANNELS) {
        return BAD_INPUT(context, "%s has more than %d microphones", path, MAX_CHANNELS);
    }
    int column[3];
    double factor[3];
    TRY(find_coordinates(context, path, &table, column));
    TRY(find_units(context, path, &table, column, has_unit, factor, metres));
    *geometry =
        (struct geometry){.count = table.rows, .position = NEW(arena, tyto_point, table.rows)};
    if (!geometry->position) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < table.rows; i++) {
        geometry->position[i] =
            (tyto_point){factor[0] * table_value(&table, i, column[0]),
                         factor[1] * table_value(&table, i, column[1]),
                         column[2] >= 0 ? factor[2] * table_value(&table, i, column[2]) : 0};
    }
    return TYTO_OK;
}

/* The factor is scale times the value to this power, with decibels first made a ratio. */
struct calibration_unit {
    const char *name;
    double scale;
    int power, basis;
    bool decibels;
};

static tyto_status find_calibration_unit(tyto_context *context, const char *path,
                                         const char *heading, struct calibration_unit *found) {
    static const struct calibration_unit units[] = {
        {.name = "pa/v", .scale = 1, .power = 1, .basis = PER_SAMPLE_UNIT},
        {.name = "pa/unit", .scale = 1, .power = 1, .basis = PER_SAMPLE_UNIT},
        {.name = "pa/sampleunit", .scale = 1, .power = 1, .basis = PER_SAMPLE_UNIT},
        {.name = "pa", .scale = 1, .power = 1, .basis = PER_SAMPLE_UNIT},
        {.name = "pa/fs", .scale = 1, .power = 1, .basis = PER_FULL_SCALE},
        {.name = "fs/pa", .scale = 1, .power = -1, .basis = PER_FULL_SCALE},
        {.name = "v/pa", .scale = 1, .power = -1, .basis = PER_VOLT},
        {.name = "mv/pa", .scale = 1000, .power = -1, .basis = PER_VOLT},
        {.name = "dbv", .scale = 1, .power = -1, .basis = PER_VOLT, .decibels = true},
        {.name = "dbv/pa", .scale = 1, .power = -1, .basis = PER_VOLT, .decibels = true},
        {.name = "dbre1v/pa", .scale = 1, .power = -1, .basis = PER_VOLT, .decibels = true},
        {.name = "dbfsrms", .scale = 1, .power = -1, .basis = PER_FULL_SCALE, .decibels = true},
        {.name = "dbfspeak",
         .scale = M_SQRT2,
         .power = -1,
         .basis = PER_FULL_SCALE,
         .decibels = true},
    };
    char unit[UNIT_SIZE];
    heading_unit(heading,
                 WORDS("factor", "sensitivity", "sens", "calibration", "calib", "cal", "mic",
                       "microphone", "value", "linear"),
                 unit);
    for (int i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(unit, units[i].name) == 0) {
            *found = units[i];
            return TYTO_OK;
        }
    }
    *found = (struct calibration_unit){.scale = 1, .power = 1};
    if (heading_has_word(heading, "dbfs")) {
        return BAD_INPUT(
            context,
            "%s: \"%.40s\" may mean two things, 3 dB apart. For the level of 94 dB SPL as data "
            "sheets give it, write \"sensitivity (dBFS peak)\"; as tyto prints it, "
            "\"sensitivity (dBFS rms)\"",
            path, heading);
    }
    bool says_more = (unit[0] != '\0' && strpbrk(heading, "([/")) ||
                     heading_has_any(heading, WORDS("sensitivity", "sens", "gain", "level",
                                                    "offset", "trim", "db", "mv", "v"));
    return says_more
               ? BAD_INPUT(
                     context,
                     "%s: \"%.40s\" does not say how many pascals a sample is worth; give a "
                     "\"factor\" of pascals per sample unit, or a sensitivity in mV/Pa, dBV/Pa, "
                     "dBFS peak or dBFS rms",
                     path, heading)
               : TYTO_OK;
}

tyto_status read_calibration(tyto_context *context, struct arena *arena, const char *path,
                             struct calibration *calibration) {
    static const struct xml_kind kind = {.item = "channel", .count = 1, .attribute = {"factor"}};
    struct number_table table;
    TRY(read_either(context, arena, path, &kind, &table));
    if (table.columns == 0) {
        return BAD_INPUT(context, "%s has the channels' numbers, but no factors", path);
    }
    if (table.rows == 1 && !transpose(arena, &table)) {
        return NO_MEMORY(context);
    }
    int column = table_find(&table, "factor");
    if (column < 0) {
        column = table.columns == 2 && table_column_counts(&table, 0);
        if (column != table.columns - 1) {
            return BAD_INPUT(context,
                             "%s has %d columns of numbers; head the right one \"factor\", and "
                             "quote numbers that have a decimal comma",
                             path, table.columns);
        }
    }
    if (table.rows > 3 && table_column_counts(&table, column)) {
        return BAD_INPUT(context, "%s has the channels' numbers, but no factors", path);
    }
    struct calibration_unit unit;
    TRY(find_calibration_unit(context, path, table.heading ? table.heading[column] : "", &unit));
    *calibration = (struct calibration){
        .count = table.rows, .factor = NEW(arena, double, table.rows), .basis = unit.basis};
    if (!calibration->factor) {
        return NO_MEMORY(context);
    }
    for (int i = 0; i < table.rows; i++) {
        double value = table_value(&table, i, column);
        calibration->factor[i] =
            unit.scale * pow(unit.decibels ? pow(10, value / 20) : value, unit.power);
        if (!isnormal(calibration->factor[i])) {
            return BAD_INPUT(context, "%s: the factor of channel %d is %s", path, i,
                             value == 0 ? "zero" : "out of range");
        }
    }
    return TYTO_OK;
}
