/* A mapping as a table for people. */
#include "output/map/text.h"

#include <string.h>

enum { MOST_RANKED = 20, MOST_GRID_ROWS = 5 }; /* in the table; the latter for each band */

static void print_cell(struct text *text, int width, int decimals, double value) {
    if (isfinite(value)) {
        text_print(text, " %*.*f", width, decimals, value);
    } else {
        text_print(text, " %*s", width, "");
    }
}

static void print_ranking(struct text *text, const struct case_record *record) {
    if (record->ranked == 0) {
        return;
    }
    char bands[BANDS_NAME_SIZE], traits[TRAITS_NAME_SIZE];
    name_overall_bands(record, bands);
    text_print(text, "Ranking over %s\n", bands);
    text_print(text,
               " source    x (m)    y (m)    z (m)  +/- (m) %*slevel (%s) A-weighted%s  share\n",
               record->calibrated ? 0 : 2, "", case_level_unit(record),
               record->calibrated ? " sound power (dB(A))" : "");
    for (int i = 0; i < min_int(record->ranked, MOST_RANKED); i++) {
        const tyto_ranked_source *ranked = &record->ranking[i];
        const tyto_source *source = &ranked->overall;
        text_print(text, "%7d %8.3f %8.3f %8.3f", source->source, source->position.x,
                   source->position.y, source->position.z);
        print_cell(text, 8, 4, fmax(source->uncertainty.x, source->uncertainty.y));
        text_print(text, " %14.1f %10.1f", source->level_db, ranked->level_dba);
        if (record->calibrated) {
            print_cell(text, 19, 1, ranked->sound_power_dba);
        }
        name_traits(record, source, traits);
        text_print(text, " %4.0f %%%s%s\n", 100 * ranked->share, traits[0] ? "  " : "", traits);
    }
    if (record->ranked > MOST_RANKED) {
        text_print(text, "        and %d more\n", record->ranked - MOST_RANKED);
    }
    text_print(text, "\n");
}

static void print_band_rows(struct text *text, const struct band_record *record) {
    const tyto_band *band = &record->band;
    int rows = record->on_grid ? min_int(band->source_count, MOST_GRID_ROWS) : band->source_count;
    text_print(text, "%10.6g", band->frequency_hz);
    if (band->source_count == 0) {
        text_print(text, "  %s\n", empty_band_reason(band));
    }
    for (int i = 0; i < rows; i++) {
        tyto_source source;
        if (!sum_extended_rows(band, i, &source)) {
            continue;
        }
        text_print(text, "%*s %7d %8.3f %8.3f %15.1f", i > 0 ? 10 : 0, "", source.source,
                   source.position.x, source.position.y, source.level_db);
        if (i == 0 && !isnan(band->unexplained)) {
            text_print(text, " %10.0f %%", 100 * band->unexplained);
        }
        text_print(text, "\n");
    }
    if (rows < band->source_count) {
        text_print(text, "%10s    and %d more grid points\n", "", band->source_count - rows);
    }
}

void print_map_table(struct text *text, const tyto_map_result *result) {
    for (const struct case_record *record = result->first; record; record = record->next) {
        if (result->cases > 1) {
            text_print(text, "%scase %d: ", record->index > 0 ? "\n" : "", record->index);
        }
        text_print(text, "%s\n%d microphones, aperture %.4g m; %s at z = %.4g m; method %s\n\n",
                   record->input, record->field.array.count, record->aperture,
                   result->options.find_distance ? "maps" : "sources expected", record->grid.z,
                   tyto_method_names[record->band[0].method]);
        print_ranking(text, record);
        text_print(text, " band (Hz)  source    x (m)    y (m) %*slevel (%s)%s\n",
                   record->calibrated ? 1 : 3, "", case_level_unit(record),
                   record->band[0].method == TYTO_METHOD_FIT ? "  unexplained" : "");
        for (int i = 0; i < record->bands; i++) {
            print_band_rows(text, &record->band[i]);
        }
        print_spectra_table(text, result, record);
    }
}
