#include "output/map/columns.h"

#include "output/map/phrases.h"

#define ROW struct map_row
#define LEVEL_FORMAT .format = "%.3f"
#define POWER_FORMAT .format = "%.7g"
#define PLACE_FORMAT .format = "%.6f"
#define RANKED .only_in = "ranking"

static const tyto_source *source_of(const void *row) {
    return ((const ROW *)row)->source;
}

static const struct case_record *case_of(const void *row) {
    return ((const ROW *)row)->record;
}

static json_t *level_unit(const void *row) {
    return json_string(case_level_unit(case_of(row)));
}

static json_t *duration(const void *row) {
    return case_of(row)->seconds > 0 ? json_real(case_of(row)->seconds) : json_null();
}

static json_t *overall_bands(const void *row) {
    char name[BANDS_NAME_SIZE];
    name_overall_bands(case_of(row), name);
    return json_string(name);
}

static json_t *weighted_level(const void *row) {
    return json_finite(source_of(row)->level_db + source_of(row)->a_weighting_db);
}

static json_t *uncertainties(const void *row) {
    tyto_point widths = source_of(row)->uncertainty;
    return json_numbers((double[]){widths.x, widths.y, widths.z}, 3);
}

/* An interval without an end is not the same as none. */
static json_t *half_width(double width) {
    return isinf(width) ? json_string("inf") : json_finite(width);
}

static json_t *x_uncertainty(const void *row) {
    return half_width(source_of(row)->uncertainty.x);
}

static json_t *y_uncertainty(const void *row) {
    return half_width(source_of(row)->uncertainty.y);
}

static json_t *z_uncertainty(const void *row) {
    return half_width(source_of(row)->uncertainty.z);
}

static json_t *z_at_least(const void *row) {
    return json_boolean(isinf(source_of(row)->uncertainty.z));
}

static json_t *doubtful(const void *row) {
    return json_boolean(source_of(row)->doubt != TYTO_DOUBT_NONE);
}

static json_t *doubt(const void *row) {
    return json_pack("s?", doubt_name(source_of(row)->doubt));
}

static json_t *reason_of_doubt(const void *row) {
    return json_pack("s?", doubt_reason(source_of(row)->doubt));
}

static json_t *line_ends(const void *row) {
    const tyto_point *ends = source_of(row)->ends;
    if (!is_line(source_of(row))) {
        return json_null();
    }
    return json_pack("[[fff][fff]]", ends[0].x, ends[0].y, ends[0].z, ends[1].x, ends[1].y,
                     ends[1].z);
}

#define CASE_COLUMN "case", "the number of the case", CELL(record, index), .csv_only = true
#define UNIT_COLUMN "level_unit", "dB SPL or dBFS", DERIVED(TEXT, level_unit), .csv_only = true
#define START_COLUMN "start_s", "when the case begins", CELL(record, start), .csv_only = true
#define END_OF_LINE(name, member)                                                                  \
    name, "of an end of a line", CELL(source, member), OR_EMPTY, .csv_only = true, RANKED

static const struct column source_columns[] = {
    {CASE_COLUMN},
    {UNIT_COLUMN},
    {START_COLUMN},
    {"duration_s", "how long the case lasts", DERIVED(NUMBER, duration), OR_EMPTY,
     .csv_only = true},
    {"bands", "the bands that the levels cover", DERIVED(TEXT, overall_bands), .csv_only = true,
     RANKED},
    {"frequency_hz", "the band's name", CELL(band, frequency_hz), .format = "%.10g",
     .csv_only = true, .only_in = "sources"},
    {"unexplained", "the share of the band's power that its sources leave", CELL(band, unexplained),
     OR_EMPTY, .csv_only = true, .only_in = "sources"},
    {"reflection", "the share of the pressure that a given ground reflects", CELL(band, reflection),
     OR_EMPTY, .csv_only = true, .only_in = "sources"},
    {"x_m", "the position; empty for a direction only", CELL(source, position.x), OR_EMPTY,
     PLACE_FORMAT},
    {"y_m", "the position along y", CELL(source, position.y), OR_EMPTY, PLACE_FORMAT},
    {"z_m", "the position along z", CELL(source, position.z), OR_EMPTY, PLACE_FORMAT},
    {"power", "the mean square at the reference", CELL(source, power), POWER_FORMAT},
    {"level_db", "the level of that power", CELL(source, level_db), LEVEL_FORMAT},
    {"level_dba", "that level, A-weighted", DERIVED(NUMBER, weighted_level), LEVEL_FORMAT},
    {"uncertainty_m", "half the widths of the 95 % intervals of x, y and z",
     DERIVED(LIST, uncertainties), .json_only = true},
    {"x_uncertainty_m", "half the width of the 95 % interval of x", DERIVED(NUMBER, x_uncertainty),
     OR_EMPTY, .csv_only = true},
    {"y_uncertainty_m", "that of y", DERIVED(NUMBER, y_uncertainty), OR_EMPTY, .csv_only = true},
    {"z_uncertainty_m", "that of z, which is infinite if z is only a least distance",
     DERIVED(NUMBER, z_uncertainty), OR_EMPTY, .csv_only = true},
    {"direct_power", "the power without a given ground's echo", CELL(source, direct_power),
     OR_EMPTY, .only_in = "sources"},
    {"direct_power", "the power without a given ground's echo", CELL(source, direct_power),
     OR_EMPTY, .json_only = true, RANKED},
    {"source", "its number in all bands of the case; 1 is the loudest", CELL(source, source)},
    {"group", "the same for sources that are coherent with each other", CELL(source, group)},
    {"extended", "it is a line or a panel, whose rows share one number", CELL(source, extended)},
    {"azimuth_deg", "its direction from the array's centroid", CELL(source, azimuth_deg)},
    {"elevation_deg", "the elevation of that direction", CELL(source, elevation_deg)},
    {"sound_power_db", "re 1 pW, of a monopole that gives this sound", CELL(source, sound_power_db),
     OR_EMPTY},
    {"z_at_least", "the array sees only that it is this far away or farther",
     DERIVED(FLAG, z_at_least), .json_only = true},
    {"fixed", "it keeps still beside sources that move", CELL(source, fixed)},
    {"level_uncertainty_db", "half the width of the level's 95 % interval; ranked, of level_dba",
     CELL(source, level_uncertainty_db), OR_EMPTY},
    {"doubtful", "its sound is there and counts in the totals, but perhaps not at this place",
     DERIVED(FLAG, doubtful)},
    {"doubt", "echo, range, place or electrical", DERIVED(TEXT, doubt), OR_EMPTY},
    {"doubt_reason", "that doubt in words", DERIVED(TEXT, reason_of_doubt), OR_EMPTY,
     .json_only = true},
    {"directional", "its level changes much across the array, and is the mean over it",
     CELL(source, directional)},
    {"sound_power_dba", "the sound power level, A-weighted", CELL(ranked, sound_power_dba),
     OR_EMPTY, RANKED},
    {"share", "of the sum of all sources, weighted as they are ranked", CELL(ranked, share),
     RANKED},
    {"time_s", "when an impact left its source", CELL(ranked, time_s), OR_EMPTY, RANKED},
    {"exposure_db", "the level of its energy within 1 s", CELL(ranked, exposure_db), OR_EMPTY,
     RANKED},
    {"exposure_dba", "that level, A-weighted", CELL(ranked, exposure_dba), OR_EMPTY, RANKED},
    {"ends_m", "the two ends of a line", DERIVED(LIST, line_ends), OR_EMPTY, .json_only = true,
     RANKED},
    {END_OF_LINE("x1_m", ends[0].x)},
    {END_OF_LINE("y1_m", ends[0].y)},
    {END_OF_LINE("z1_m", ends[0].z)},
    {END_OF_LINE("x2_m", ends[1].x)},
    {END_OF_LINE("y2_m", ends[1].y)},
    {END_OF_LINE("z2_m", ends[1].z)},
    {"level_per_metre_db", "a line's level, less 10 log10 of its length in metres",
     CELL(ranked, level_per_metre_db), OR_EMPTY, RANKED},
    {"level_per_metre_dba", "that level, A-weighted", CELL(ranked, level_per_metre_dba), OR_EMPTY,
     RANKED},
    {"loudest_band_hz", "the band with most of its power, weighted as it is ranked",
     CELL(ranked, loudest_band_hz), .format = "%.10g", RANKED},
    {0},
};

const struct column_table source_table = {
    "sources", source_columns,
    "case,frequency_hz,x_m,y_m,z_m,power,level_db,level_unit,level_dba,unexplained,extended,"
    "x_uncertainty_m,y_uncertainty_m,z_uncertainty_m,direct_power,reflection,source,group,"
    "azimuth_deg,elevation_deg,sound_power_db,start_s,duration_s"};
const struct column_table ranking_table = {
    "ranking", source_columns,
    "case,source,x_m,y_m,z_m,power,level_db,level_unit,level_dba,sound_power_db,sound_power_dba,"
    "share,group,extended,azimuth_deg,elevation_deg,x_uncertainty_m,y_uncertainty_m,"
    "z_uncertainty_m,start_s,bands,duration_s,fixed,time_s,exposure_db,exposure_dba,"
    "level_uncertainty_db,doubtful,doubt,directional,x1_m,y1_m,z1_m,x2_m,y2_m,z2_m,"
    "level_per_metre_db,level_per_metre_dba"};

static const struct column echo_columns[] = {
    {CASE_COLUMN},
    {"source", "whose echo it is; empty if that lies outside the region", CELL(echo, source),
     OR_EMPTY},
    {"x_m", "the mirror image's position; empty for a direction only", CELL(echo, position.x),
     OR_EMPTY},
    {"y_m", "the position along y", CELL(echo, position.y), OR_EMPTY},
    {"z_m", "the position along z", CELL(echo, position.z), OR_EMPTY},
    {"delay_s", "how much later it comes, if the bands show that", CELL(echo, delay_s), OR_EMPTY},
    {"relative_db", "its level less that of the source", CELL(echo, relative_db)},
    {"azimuth_deg", "its direction from the array's centroid", CELL(echo, azimuth_deg)},
    {"elevation_deg", "the elevation of that direction", CELL(echo, elevation_deg)},
    {0},
};

const struct column_table echo_table = {"echoes", .columns = echo_columns};

static const struct column tone_columns[] = {
    {CASE_COLUMN},
    {"frequency_hz", "the frequency of the peak", CELL(tone, frequency_hz)},
    {"source", "empty if no listed source has it; its level is then the microphones' mean",
     CELL(tone, source), OR_EMPTY},
    {"outside_region", "it comes from there", CELL(tone, outside_region)},
    {"power", "the mean square at the reference", CELL(tone, power), POWER_FORMAT},
    {"level_db", "the level of that power", CELL(tone, level_db), LEVEL_FORMAT},
    {UNIT_COLUMN},
    {"level_dba", "that level, A-weighted", CELL(tone, level_dba), LEVEL_FORMAT},
    {"order", "its frequency over the rate of turn", CELL(tone, order), OR_EMPTY},
    {START_COLUMN},
    {0},
};

const struct column_table tone_table = {"tones", .columns = tone_columns};

static const struct column account_columns[] = {
    {CASE_COLUMN},
    {"level_dba", "the microphones' mean over the whole spectrum; empty for silence",
     CELL(record, account.level_dba), OR_EMPTY},
    {UNIT_COLUMN},
    {"listed", "the share of the sources that have rows", CELL(record, account.listed), OR_EMPTY},
    {"room", "that of echoes and reverberation", CELL(record, account.room), OR_EMPTY},
    {"outside_region", "that of sources outside the region", CELL(record, account.outside_region),
     OR_EMPTY},
    {"outside_bands", "that of sound outside the bands", CELL(record, account.outside_bands),
     OR_EMPTY},
    {"noise", "that of what each microphone has alone", CELL(record, account.noise), OR_EMPTY},
    {"unexplained", "the rest", CELL(record, account.unexplained)},
    {"floor_dba", "a source below this level could have been missed",
     CELL(record, account.floor_dba), OR_EMPTY},
    {"outside_bands_hz", "the third octave with most of outside_bands",
     CELL(record, account.outside_bands_hz), OR_EMPTY},
    {0},
};

const struct column_table account_table = {"accounts", .columns = account_columns};

static json_t *region_name(const void *row) {
    return json_string(((const ROW *)row)->region);
}

static json_t *band_or_none(const void *row) {
    const tyto_band *band = ((const ROW *)row)->band;
    return band ? json_real(band->frequency_hz) : json_null();
}

static const struct column spectrum_columns[] = {
    {CASE_COLUMN},
    {"region", "the region's name, or all", DERIVED(TEXT, region_name), .csv_only = true},
    {"frequency_hz", "the band's name; empty for the sum of all bands",
     DERIVED(NUMBER, band_or_none), OR_EMPTY, .csv_only = true},
    {"power", "the sum of the region's sources", CELL(sum, power), OR_EMPTY},
    {"level_db", "the level of that power", CELL(sum, level_db), OR_EMPTY},
    {"level_dba", "that level, A-weighted", CELL(sum, level_dba), OR_EMPTY},
    {"difference_db", "the level less that of the first case", CELL(sum, difference_db), OR_EMPTY},
    {UNIT_COLUMN},
    {0},
};

const struct column_table spectrum_table = {"spectra", .columns = spectrum_columns};

static const struct column order_level_columns[] = {
    {CASE_COLUMN},
    {"source", "empty for the mean over the microphones", CELL(order, source), OR_EMPTY},
    {"order", "the multiple of the rate of turn", CELL(order, order)},
    {"rpm", "the mean rate of turn of this row", CELL(order, rpm), .format = "%.1f"},
    {"frequency_hz", "the order's frequency at that rate", CELL(order, frequency_hz)},
    {"time_s", "the mean time at which the shaft had that rate", CELL(order, time_s)},
    {"power", "the mean square at the reference; empty if nothing stands out", CELL(order, power),
     OR_EMPTY, POWER_FORMAT},
    {"level_db", "the level of that power", CELL(order, level_db), OR_EMPTY, LEVEL_FORMAT},
    {"level_dba", "that level, A-weighted", CELL(order, level_dba), OR_EMPTY, LEVEL_FORMAT},
    {UNIT_COLUMN},
    {"floor_db", "below this, the source cannot be told from the noise and the others",
     CELL(order, floor_db), OR_EMPTY, LEVEL_FORMAT},
    {"doubtful", "the sound is there and this source fits it best, but another may have it",
     CELL(order, doubtful)},
    {0},
};

const struct column_table order_table = {"orders", .columns = order_level_columns};
