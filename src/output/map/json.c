/* A mapping as JSON. */
#include "output/map/text.h"

#include "output/bare_names.h"
#include "output/map/rows.h"

#include <string.h>

static json_t *known(double value) {
    return value > 0 ? json_real(value) : json_null();
}

static json_t *point_json(tyto_point point) {
    return json_pack("[fff]", point.x, point.y, point.z);
}

static json_t *overall_bands_json(const struct case_record *record) {
    json_t *names = json_array();
    for (int i = 0; i < record->bands; i++) {
        const tyto_band *band = &record->band[i].band;
        if (band->state == TYTO_BAND_MAPPED) {
            names = json_appended(names, json_real(band->frequency_hz));
        }
    }
    return names;
}

static json_t *band_json(tyto_method method, const struct band_record *record) {
    static const char *const states[] = {"mapped", "no-bin", "above-nyquist", "beyond-model"};
    const tyto_band *band = &record->band;
    json_t *sources = json_array();
    for (int i = 0; i < band->source_count; i++) {
        sources = json_appended(
            sources, row_json(&source_table, &(struct map_row){.source = &band->sources[i]}));
    }
    return json_pack("{sfsfsfsssssososbsososo}", "frequency_hz", band->frequency_hz, "low_hz",
                     band->low_hz, "high_hz", band->high_hz, "state", states[band->state], "method",
                     tyto_method_names[method], "mean_level_db", json_finite(band->mean_level_db),
                     "unexplained", json_finite(band->unexplained), "extended", band->extended,
                     "reflection", json_finite(band->reflection), "ground_y_m",
                     json_finite(band->ground_y_m), "sources", sources);
}

static json_t *situation_json(const struct case_record *record) {
    const struct movement *m = &record->movement;
    tyto_point hub = m->to_body.hub;
    return json_pack("{ss sb so so so}", "chart", coordinates_row(record->grid.coordinates)->name,
                     "rigid_sphere", record->field.sphere.radius > 0, "velocity_m_per_s",
                     m->moves && !m->turns ? point_json(m->rate) : json_null(), "rpm",
                     json_finite(m->turns ? m->rate.x * 30 / PI : NAN), "hub_m",
                     m->turns ? json_pack("[ff]", hub.x, hub.y) : json_null());
}

static json_t *setup_json(const struct case_record *record) {
    const tyto_region *region = &record->grid.region;
    return json_pack(
        "{sf sososo sfsos[ffff]s[ii]sfsososssosososo}", "start_s", record->start, "ground_y_m",
        json_finite(record->field.has_ground ? record->field.ground_y : NAN), "shear_layer_z_m",
        json_finite(record->field.has_shear_layer ? record->field.shear_z : NAN), "channels",
        json_integers(record->channel, record->field.array.count), "aperture_m", record->aperture,
        "distance_m", json_finite(is_directions_only(record) ? NAN : record->grid.z), "region_m",
        region->x_min, region->x_max, region->y_min, region->y_max, "grid_points", record->grid.nx,
        record->grid.ny, "speed_of_sound_m_per_s", record->field.speed, "mach",
        point_json(record->field.mach), "reference_m", point_json(record->field.reference), "band",
        tyto_band_names[record->width], "rate_hz", known(record->rate), "duration_s",
        known(record->seconds), "block", record->block ? json_integer(record->block) : json_null(),
        "snapshots", known(record->snapshots));
}

json_t *case_json(const tyto_map_result *result, const struct case_record *record) {
    json_t *bands = json_array();
    for (int i = 0; i < record->bands; i++) {
        bands = json_appended(bands, band_json(record->method, &record->band[i]));
    }
    char covers[BANDS_NAME_SIZE];
    name_overall_bands(record, covers);
    json_t *json = json_pack(
        "{siss ss? ss so so so so ss so so ss so so}", "case", record->index, "input",
        record->input, "group", record->group, "level_unit", case_level_unit(record), "setup",
        json_updated(setup_json(record), situation_json(record)), "bands", bands, "sums",
        spectra_json(result, record), "overall_bands_hz", overall_bands_json(record),
        "overall_bands", covers, "ranking", case_rows_json(result, record, &ranking_table),
        "echoes", case_rows_json(result, record, &echo_table), "ranking_weighting",
        record->ranks_unweighted ? "Z" : "A", "account",
        row_json(&account_table, &(struct map_row){.record = record}), "tones",
        case_rows_json(result, record, &tone_table));
    if (result->options.orders > 0) {
        json = json_with(json, "orders", case_rows_json(result, record, &order_table));
    }
    return json;
}

static json_t *settings_json(const tyto_map_result *result) {
    const tyto_map_options *o = &result->options;
    return json_pack(
        "{ss sb ss? ss ss? sb ss? ss so sf ss? ss ss ss sf sf so so so so ss?}", "flip",
        tyto_flip_names[o->array.flip], "find_distance", o->find_distance, "background",
        result->background, "method", tyto_method_names[o->method], "model", result->model, "raw",
        o->raw_estimates, "array", result->array_name, "unit", tyto_unit_names[o->array.unit],
        "aperture_m", known(o->array.aperture_m), "yaw_deg", o->array.yaw_deg, "calibration",
        result->calibration, "steering", tyto_steering_names[o->steering], "diagonal",
        o->keep_diagonal || result->method->needs_diagonal ? "keep" : "remove", "window",
        tyto_window_names[o->window], "overlap_percent", o->overlap_percent, "start_s", o->start_s,
        "stop_s", known(o->stop_s), "gamma", known(o->gamma), "modes", known(o->modes),
        "iterations", known(o->iterations), "surface", result->surface);
}

/* Takes over the value, and prints it as a member that lies so many levels deep. */
static void print_nested(struct text *text, json_t *value, int depth) {
    struct text alone = {0};
    json_print(&alone, value);
    text->failed |= alone.failed;
    for (const char *line = alone.data, *end; !alone.failed && (end = strchr(line, '\n'));
         line = end + 1) {
        if (line > alone.data) {
            text_append(text, "\n    ", 1 + 2 * depth);
        }
        text_append(text, line, end - line);
    }
    text_release(&alone);
}

/* The cases are built one at a time, as a long stream's would not fit into memory together. */
void print_bare_map_json(struct text *text, const tyto_map_result *result, const char *const *paths,
                         int count) {
    text_print(text, "{\n  \"tyto\": \"%s\",\n  \"settings\": ", tyto_version());
    print_nested(text, json_with_bare_names(settings_json(result), paths, count), 1);
    text_print(text, ",\n  \"warnings\": ");
    print_nested(
        text, json_with_bare_names(json_texts(result->warning, result->warnings), paths, count), 1);
    text_print(text, ",\n  \"cases\": [");
    for (const struct case_record *record = result->first; record; record = next_case(record)) {
        text_print(text, "%s\n    ", record == result->first ? "" : ",");
        print_nested(text, json_with_bare_names(case_json(result, record), paths, count), 2);
    }
    text_print(text, "%s]\n}\n", result->first ? "\n  " : "");
}

void print_map_json(struct text *text, const tyto_map_result *result) {
    print_bare_map_json(text, result, NULL, 0);
}
