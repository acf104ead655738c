/* The summed spectra as a table and as JSON. */
#include "output/map/columns.h"
#include "output/map/text.h"

void print_spectra_table(struct text *text, const tyto_map_result *result,
                         const struct case_record *record) {
    for (int spectrum = 0; spectrum < count_spectra(result); spectrum++) {
        struct summed_level sum = sum_level(result, record, spectrum, -1);
        if (sum.power > 0 && spectrum == 0) {
            char bands[BANDS_NAME_SIZE];
            name_overall_bands(record, bands);
            text_print(text, "\nOverall levels, of %s\n", bands);
        }
        if (sum.power > 0) {
            text_print(text, "%s: %.1f %s overall, %.1f A-weighted",
                       spectrum_name(result, spectrum), sum.level_db, case_level_unit(record),
                       sum.level_dba);
            if (record->index > 0 && isfinite(sum.difference_db)) {
                text_print(text, ", %+.1f dB from case 0", sum.difference_db);
            }
            text_print(text, "\n");
        } else if (spectrum > 0) {
            text_print(text, "%s: no source\n", spectrum_name(result, spectrum));
        }
    }
}

static json_t *level_json(struct summed_level sum) {
    return row_json(&spectrum_table, &(struct map_row){.sum = &sum});
}

static json_t *shape_json(const tyto_named_region *shape) {
    const tyto_region *r = &shape->region;
    if (shape->corner_count == 0) {
        return json_pack("{s[ffff]}", "region_m", r->x_min, r->x_max, r->y_min, r->y_max);
    }
    if (shape->corner_count == 1) {
        return json_pack("{s[fff]}", "circle_m", shape->corners->x, shape->corners->y,
                         shape->radius);
    }
    json_t *corners = json_array();
    for (int i = 0; i < shape->corner_count; i++) {
        corners =
            json_appended(corners, json_pack("[ff]", shape->corners[i].x, shape->corners[i].y));
    }
    return json_pack("{so}", "polygon_m", corners);
}

json_t *spectra_json(const tyto_map_result *result, const struct case_record *record) {
    json_t *spectra = json_array();
    for (int spectrum = 0; spectrum < count_spectra(result); spectrum++) {
        json_t *bands = json_array();
        for (int band = 0; band < record->bands; band++) {
            bands = json_appended(bands, level_json(sum_level(result, record, spectrum, band)));
        }
        spectra = json_appended(
            spectra,
            json_updated(
                json_pack("{sssoso}", "name", spectrum_name(result, spectrum), "overall",
                          level_json(sum_level(result, record, spectrum, -1)), "bands", bands),
                shape_json(spectrum > 0 ? &result->options.sums[spectrum - 1]
                                        : &(tyto_named_region){.region = record->grid.region})));
    }
    return spectra;
}
