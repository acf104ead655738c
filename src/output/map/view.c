#include "output/map/view.h"

#include "io/folder.h"
#include "output/html.h"
#include "output/map/account.h"
#include "output/map/layers.h"
#include "output/map/marks.h"
#include "output/map/text.h"
#include "output/map/tones.h"

#include <limits.h>

/* A map's bytes count down from its peak in steps of this many decibels. */
#define STEP_DB 0.2
enum { MOST_SOURCES = 20, MOST_PEAKS = 10, MOST_TONES = 8, FEWEST_POINTS = 24 * 24 };

static json_t *rounded(double value, double steps) {
    return json_finite(round(value * steps) / steps);
}

static json_t *level(double level_db) {
    return rounded(level_db, 100);
}

static json_t *place_json(tyto_point place) {
    return isfinite(place.x + place.y)
               ? json_pack("[oo]", rounded(place.x, 1e4), rounded(place.y, 1e4))
               : json_null();
}

static json_t *position_json(const tyto_source *source) {
    tyto_point at = source->position;
    if (isnan(at.x)) {
        return json_pack("[oo]", rounded(source->azimuth_deg, 10),
                         rounded(source->elevation_deg, 10));
    }
    return json_pack("[ooo]", rounded(at.x, 1e3), rounded(at.y, 1e3), rounded(at.z, 1e3));
}

static double peak_of(const float *map, const struct grid *grid) {
    double peak = 0;
    for (int i = 0; map && i < grid_size(grid); i++) {
        peak = fmax(peak, map[i]);
    }
    return peak;
}

/* This is the peak of the sum of all bands. */
static json_t *peak_json(const struct case_record *record, enum layer layer) {
    struct arena arena = {0};
    struct grid raster = layer_raster(record, layer, INT_MAX);
    double peak = peak_of(draw_layer(&arena, record, NULL, layer, &raster), &raster);
    json_t *result = arena.failed ? NULL : level(10 * log10(peak / case_unit_power(record)));
    arena_release(&arena);
    return result;
}

static json_t *map_json(const struct case_record *record, const struct band_record *band,
                        enum layer layer, int points) {
    struct arena arena = {0};
    struct grid raster = layer_raster(record, layer, points);
    const float *map = draw_layer(&arena, record, band, layer, &raster);
    double peak = peak_of(map, &raster);
    struct text bytes = {.failed = arena.failed}, encoded = {0};
    for (int i = 0; map && i < grid_size(&raster); i++) {
        double power = map[i];
        double steps = power > 0 && peak > 0 ? 10 * log10(peak / power) / STEP_DB : UCHAR_MAX;
        text_append(&bytes, &(unsigned char){(unsigned char)lround(clamp(steps, 0, UCHAR_MAX))}, 1);
    }
    print_base64(&encoded, &bytes);
    json_t *result =
        encoded.failed
            ? NULL
            : json_pack("{si si so ss}", "nx", raster.nx, "ny", raster.ny, "peak_db",
                        level(10 * log10(peak / case_unit_power(record))), "map", encoded.data);
    arena_release(&arena);
    text_release(&bytes);
    text_release(&encoded);
    return result;
}

/* The beams of delay-and-sum widen towards low frequencies, so those maps need fewer points. */
static int points_needed(enum layer layer, double share_of_highest, int most) {
    if (layer != LAYER_DAS) {
        return most;
    }
    return (int)fmax(most * fmin(2 * share_of_highest, 1), fmin(FEWEST_POINTS, most));
}

static bool has_second_layer(const struct case_record *record, struct view_size size) {
    return size.second_points > 0 && second_layer(record) != main_layer(record);
}

static json_t *band_json(const struct case_record *record, const struct band_record *own,
                         double highest_hz, struct view_size size) {
    const tyto_band *band = &own->band;
    struct patch patches[MOST_PATCHES];
    json_t *patch_list = json_array(), *peaks = json_array();
    for (int i = 0, count = list_patches(record, own, size.patches, patches); i < count; i++) {
        patch_list = json_appended(patch_list, json_pack("[ooo]", place_json(patches[i].place),
                                                         rounded(patches[i].radius, 1e3),
                                                         rounded(patches[i].level_db, 10)));
    }
    for (int i = 0;
         !rows_add_up(case_method(record)) && i < min_int(band->source_count, MOST_PEAKS); i++) {
        peaks = json_appended(
            peaks, json_pack("[ooo]", place_json(source_place(&record->grid, &band->sources[i])),
                             level(band->sources[i].level_db), position_json(&band->sources[i])));
    }
    enum layer first = main_layer(record), second = second_layer(record);
    double share = band->frequency_hz / highest_hz;
    json_t *other =
        has_second_layer(record, size)
            ? map_json(record, own, second, points_needed(second, share, size.second_points))
            : json_null();
    return json_updated(json_pack("{sf so so so so so}", "hz", band->frequency_hz, "weight_db",
                                  level(as_ranked(record, 0, own->a_weighting_db)), "mean_db",
                                  level(band->mean_level_db), "patches", patch_list, "peaks", peaks,
                                  "second", other),
                        map_json(record, own, first, points_needed(first, share, size.points)));
}

static json_t *source_json(const struct case_record *record, const tyto_ranked_source *ranked) {
    const tyto_source *source = &ranked->overall;
    char traits[TRAITS_NAME_SIZE];
    json_t *levels = json_array();
    for (const struct band_record *band = record->band; band < record->band + record->bands;
         band++) {
        double power = 0;
        for (int row = 0; row < band->band.source_count; row++) {
            power += band->rows[row].source == source->source ? band->rows[row].power : 0;
        }
        if (band->das) {
            levels = json_appended(levels, level(10 * log10(power / case_unit_power(record))));
        }
    }
    name_traits(record, ranked, traits);
    json_t *ends = json_array();
    for (int end = 0; end < 2 && is_line(source); end++) {
        ends = json_appended(ends, place_json(grid_place(&record->grid, source->ends[end])));
    }
    return json_pack("{si so so so so so ss so so sb so}", "number", source->source, "place",
                     place_json(source_place(&record->grid, source)), "position",
                     position_json(source), "level_db", level(source->level_db), "level_dba",
                     level(as_ranked(record, source->level_db, ranked->level_dba)), "power_dba",
                     level(as_ranked(record, source->sound_power_db, ranked->sound_power_dba)),
                     "traits", traits, "levels", levels, "uncertainty_db",
                     level(source->level_uncertainty_db), "doubtful",
                     source->doubt != TYTO_DOUBT_NONE, "ends", ends);
}

static json_t *findings_json(const tyto_map_result *result, const struct case_record *record) {
    json_t *sources = json_array(), *echoes = json_array(), *sums = json_array();
    for (int i = 0; i < min_int(record->ranked, MOST_SOURCES); i++) {
        sources = json_appended(sources, source_json(record, &record->ranking[i]));
    }
    for (const tyto_echo *echo = record->echo; echo < record->echo + record->echoes; echo++) {
        tyto_point place = echo_place(record, echo);
        if (in_region(&record->grid.region, place)) {
            echoes = json_appended(
                echoes, json_pack("{si so}", "source", echo->source, "place", place_json(place)));
        }
    }
    for (int i = 0; i < count_spectra(result); i++) {
        struct summed_level sum = sum_level(result, record, i, -1);
        sums =
            json_appended(sums, json_pack("{ss so so}", "name", spectrum_name(result, i),
                                          "level_db", level(sum.level_db), "level_dba",
                                          level(as_ranked(record, sum.level_db, sum.level_dba))));
    }
    return json_pack("{so so so sb so so si}", "sources", sources, "echoes", echoes, "sums", sums,
                     "weighted", !record->ranks_unweighted, "account", account_view_json(record),
                     "tones", tones_json(record, MOST_TONES), "all_tones", record->tones);
}

static json_t *colour_json(struct colour colour, double opacity) {
    return json_pack("[iiii]", (int)lround(UCHAR_MAX * colour.red),
                     (int)lround(UCHAR_MAX * colour.green), (int)lround(UCHAR_MAX * colour.blue),
                     (int)lround(UCHAR_MAX * opacity));
}

static json_t *look_json(const struct case_record *record) {
    struct map_side side = side_of(record);
    json_t *shades = json_array();
    for (int i = 0; i < SHADE_STOPS; i++) {
        double loudness = i / (SHADE_STOPS - 1.0);
        shades = json_appended(shades, colour_json(shade(loudness), shade_opacity(loudness)));
    }
    return json_pack("{so so s[ss] sb s[bb] s[ss]}", "shades", shades, "patch",
                     colour_json(PATCH_COLOUR, 1), "axes", side.coordinates->axis[0],
                     side.coordinates->axis[1], "has_horizon", side.coordinates->has_horizon,
                     "x_left", x_left_by_default(side, false), x_left_by_default(side, true),
                     "viewpoints", viewpoint(side, false), viewpoint(side, true));
}

static json_t *layer_json(const struct case_record *record, enum layer layer) {
    return json_pack("{ss sb so}", "layer", layer_title(record, layer), "is_sharp",
                     layer == LAYER_SHARP, "peak_dba", peak_json(record, layer));
}

json_t *view_json(const tyto_map_result *result, const struct case_record *record,
                  struct view_size size) {
    const struct grid *grid = &record->grid;
    double highest_hz = 0;
    for (int i = 0; i < record->bands; i++) {
        if (record->band[i].das) {
            highest_hz = record->band[i].band.frequency_hz;
        }
    }
    json_t *bands = json_array();
    for (const struct band_record *band = record->band; band < record->band + record->bands;
         band++) {
        if (band->das) {
            bands = json_appended(bands, band_json(record, band, highest_hz, size));
        }
    }
    json_t *second =
        has_second_layer(record, size) ? layer_json(record, second_layer(record)) : json_null();
    char covers[BANDS_NAME_SIZE];
    name_overall_bands(record, covers);
    json_t *view =
        json_pack("{si si ss sf sf ss ss ss ss s[ffff] s[ff] sf sb so so so}", "case",
                  record->index, "input", record->input_index, "name", file_name(record->input),
                  "start_s", record->start, "duration_s", record->seconds, "kind",
                  record->is_impact ? "impact"
                  : record->is_part ? "interval"
                                    : "whole",
                  "unit", case_level_unit(record), "covers", covers, "chart",
                  coordinates_row(grid->coordinates)->name, "region", grid->region.x_min,
                  grid->region.x_max, grid->region.y_min, grid->region.y_max, "centre",
                  grid->centre.x, grid->centre.y, "distance", fabs(grid->z - grid->centre.z),
                  "camera_x_left", side_of(record).camera_has_x_left, "look", look_json(record),
                  "second", second, "bands", bands);
    return json_updated(json_updated(view, layer_json(record, main_layer(record))),
                        findings_json(result, record));
}
