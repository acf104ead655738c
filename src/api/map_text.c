/* A mapping as a table, as CSV and as JSON. */
#include "api/arguments.h"
#include "api/map_result.h"
#include "io/cells.h"

const char *empty_band_reason(const tyto_band *band) {
    static const char *const reasons[] = {"no source", "no bin in this band",
                                          "above the Nyquist frequency",
                                          "beyond the model's frequencies"};
    return reasons[band->state];
}

enum { MOST_GRID_ROWS = 5 }; /* of a band, in the table */

static void print_band_rows(struct text *text, const struct band_record *record, bool with_z) {
    const tyto_band *band = &record->band;
    int rows = record->on_grid ? min_int(band->source_count, MOST_GRID_ROWS) : band->source_count;
    text_print(text, "%10.6g", band->frequency_hz);
    if (band->source_count == 0) {
        text_print(text, "  %s\n", empty_band_reason(band));
    }
    for (int i = 0; i < rows; i++) {
        const tyto_source *source = &band->sources[i];
        text_print(text, "%*s %9.3f %9.3f", i > 0 ? 10 : 0, "", source->position.x,
                   source->position.y);
        if (with_z) {
            text_print(text, " %9.3f", source->position.z);
        }
        text_print(text, " %15.1f", source->level_db);
        if (!isnan(source->uncertainty.x)) {
            text_print(
                text, " %9.4f",
                fmax(fmax(source->uncertainty.x, source->uncertainty.y), source->uncertainty.z));
        }
        if (i == 0 && !isnan(band->unexplained)) {
            text_print(text, " %*.0f %%", isnan(source->uncertainty.x) ? 20 : 10,
                       100 * band->unexplained);
        }
        text_print(text, "%s\n", i == 0 && band->extended ? "  extended" : "");
    }
    if (rows < band->source_count) {
        text_print(text, "%10s    and %d more grid points\n", "", band->source_count - rows);
    }
}

static void print_table(struct text *text, const tyto_map_result *result) {
    bool with_z = result->options.find_distance;
    for (const struct case_record *record = result->first; record; record = record->next) {
        if (result->cases > 1) {
            text_print(text, "%scase %d: ", record->index > 0 ? "\n" : "", record->index);
        }
        text_print(text, "%s\n%d microphones, aperture %.4g m; %s at z = %.4g m; method %s\n\n",
                   record->input, record->field.array.count, record->aperture,
                   with_z ? "maps" : "sources", record->grid.z,
                   tyto_method_names[record->band[0].method]);
        text_print(text, " band (Hz)     x (m)     y (m)%s %*slevel (%s)%s\n",
                   with_z ? "     z (m)" : "", record->calibrated ? 1 : 3, "",
                   case_level_unit(record),
                   record->band[0].method == TYTO_METHOD_FIT ? "   +/- (m)  unexplained" : "");
        for (int i = 0; i < record->bands; i++) {
            print_band_rows(text, &record->band[i], with_z);
        }
        print_spectra_table(text, result, record);
    }
}

void print_map_csv(struct text *text, const tyto_map_result *result) {
    text_print(
        text,
        "case,frequency_hz,x_m,y_m,z_m,power,level_db,level_unit,level_dba,unexplained,extended,"
        "x_uncertainty_m,y_uncertainty_m,z_uncertainty_m,direct_power,reflection\n");
    for (const struct case_record *record = result->first; record; record = record->next) {
        for (int b = 0; b < record->bands; b++) {
            const tyto_band *band = &record->band[b].band;
            for (int i = 0; i < band->source_count; i++) {
                const tyto_source *source = &band->sources[i];
                text_print(text, "%d,%.10g,%.6f,%.6f,%.6f,%.7g,%.3f,%s,%.3f", record->index,
                           band->frequency_hz, source->position.x, source->position.y,
                           source->position.z, source->power, source->level_db,
                           case_level_unit(record),
                           source->level_db + tyto_a_weighting_db(band->frequency_hz));
                const double rest[] = {band->unexplained,     band->extended,
                                       source->uncertainty.x, source->uncertainty.y,
                                       source->uncertainty.z, source->direct_power,
                                       band->reflection};
                print_number_cells(text, rest, COUNT_OF(rest));
                text_print(text, "\n");
            }
        }
    }
}

static json_t *known(double value) {
    return value > 0 ? json_real(value) : json_null();
}

static json_t *point_json(tyto_point point) {
    return json_pack("[fff]", point.x, point.y, point.z);
}

static json_t *band_json(const struct band_record *record) {
    static const char *const states[] = {"mapped", "no-bin", "above-nyquist", "beyond-model"};
    const tyto_band *band = &record->band;
    json_t *sources = json_array();
    for (const tyto_source *s = band->sources; s && s < band->sources + band->source_count; s++) {
        const double uncertainty[] = {s->uncertainty.x, s->uncertainty.y, s->uncertainty.z};
        sources = json_appended(sources, json_pack("{sfsfsfsfsfsoso}", "x_m", s->position.x, "y_m",
                                                   s->position.y, "z_m", s->position.z, "power",
                                                   s->power, "level_db", s->level_db,
                                                   "uncertainty_m", json_numbers(uncertainty, 3),
                                                   "direct_power", json_finite(s->direct_power)));
    }
    return json_pack("{sfsfsfsssssososbsososo}", "frequency_hz", band->frequency_hz, "low_hz",
                     band->low_hz, "high_hz", band->high_hz, "state", states[band->state], "method",
                     tyto_method_names[record->method], "mean_level_db",
                     json_finite(band->mean_level_db), "unexplained",
                     json_finite(band->unexplained), "extended", band->extended, "reflection",
                     json_finite(band->reflection), "ground_y_m", json_finite(band->ground_y_m),
                     "sources", sources);
}

static json_t *setup_json(const struct case_record *record) {
    const tyto_region *region = &record->grid.region;
    return json_pack(
        "{sf sososo sfsfs[ffff]s[ii]sfsososssosososo}", "start_s", record->start, "ground_y_m",
        json_finite(record->field.has_ground ? record->field.ground_y : NAN), "shear_layer_z_m",
        json_finite(record->field.has_shear_layer ? record->field.shear_z : NAN), "channels",
        json_integers(record->channel, record->field.array.count), "aperture_m", record->aperture,
        "distance_m", record->grid.z, "region_m", region->x_min, region->x_max, region->y_min,
        region->y_max, "grid_points", record->grid.nx, record->grid.ny, "speed_of_sound_m_per_s",
        record->field.speed, "mach", point_json(record->field.mach), "reference_m",
        point_json(record->field.reference), "band", tyto_band_names[record->width], "rate_hz",
        known(record->rate), "duration_s", known(record->seconds), "block",
        record->block ? json_integer(record->block) : json_null(), "snapshots",
        known(record->snapshots));
}

json_t *case_json(const tyto_map_result *result, const struct case_record *record) {
    json_t *bands = json_array();
    for (int i = 0; i < record->bands; i++) {
        bands = json_appended(bands, band_json(&record->band[i]));
    }
    return json_pack("{siss ss? ss so so so}", "case", record->index, "input", record->input,
                     "group", record->group, "level_unit", case_level_unit(record), "setup",
                     setup_json(record), "bands", bands, "sums", spectra_json(result, record));
}

static json_t *settings_json(const tyto_map_result *result) {
    const tyto_map_options *o = &result->options;
    return json_pack(
        "{ss sb ss? ss ss? sb ss? ss so sf ss? ss ss ss sf sf so}", "flip",
        tyto_flip_names[o->array.flip], "find_distance", o->find_distance, "background",
        result->background, "method", tyto_method_names[o->method], "model", result->model, "raw",
        o->raw_estimates, "array", result->array_name, "unit", tyto_unit_names[o->array.unit],
        "aperture_m", known(o->array.aperture_m), "yaw_deg", o->array.yaw_deg, "calibration",
        result->calibration, "steering", tyto_steering_names[o->steering], "diagonal",
        o->keep_diagonal ? "keep" : "remove", "window", tyto_window_names[o->window],
        "overlap_percent", o->overlap_percent, "start_s", o->start_s, "stop_s", known(o->stop_s));
}

void print_map_json(struct text *text, const tyto_map_result *result) {
    json_t *cases = json_array();
    for (const struct case_record *record = result->first; record; record = record->next) {
        cases = json_appended(cases, case_json(result, record));
    }
    json_print(text, json_pack("{sssososo}", "tyto", tyto_version(), "settings",
                               settings_json(result), "warnings",
                               json_texts(result->warning, result->warnings), "cases", cases));
}

tyto_status tyto_map_text(tyto_context *context, const tyto_map_result *result, tyto_format format,
                          char **text) {
    context_begin(context);
    *text = NULL;
    struct text built = {0};
    (format == TYTO_FORMAT_CSV    ? print_map_csv
     : format == TYTO_FORMAT_JSON ? print_map_json
                                  : print_table)(&built, result);
    return hand_over_text(context, &built, text);
}
