#include "output/scene/columns.h"

#define ROW struct object_row
#define TENTHS .format = "%.1f"

static const struct column object_columns[] = {
    {"name", "the name of the recording", CELL(scene, name), .csv_only = true},
    {"object", "its number, from 1, in the order in which objects begin", CELL(object, id),
     .csv_only = true},
    {"id", "the same number", CELL(object, id), .json_only = true},
    {"class", "the name of its class", CELL(object, class_name)},
    {"class_index", "that class's place in the model's list", CELL(object, class_index),
     .json_only = true},
    {"confidence", "the probability of that class", CELL(object, confidence), .format = "%.3f"},
    {"doubtful", "it may be no sound of its own", CELL(object, doubtful)},
    {"start_s", "when it first sounds", CELL(object, start_s), TENTHS},
    {"end_s", "when it last sounds", CELL(object, end_s), TENTHS},
    {"active_s", "how long it sounds in all", CELL(object, active_s), TENTHS},
    {"azimuth_deg", "its mean direction: 0 towards +x, and 90 towards +y",
     CELL(object, direction.azimuth_deg), TENTHS},
    {"elevation_deg", "the elevation of that direction, towards +z",
     CELL(object, direction.elevation_deg), TENTHS},
    {"level_dbfs", "on the first microphone while it sounds; empty without separation",
     CELL(object, level_db), OR_EMPTY, .format = "%.2f"},
    {"speaker", "the name of the given voice that it has; empty if it has none",
     CELL(object, speaker), OR_EMPTY},
    {0},
};

const struct column_table sound_object_table = {"objects", .columns = object_columns};
