/* A mapping as a table for people. */
#include "output/map/text.h"

#include "output/map/account.h"
#include "output/map/charts.h"
#include "output/map/tones.h"
#include "result/map_history.h"

#include <string.h>

/* The table lists this many ranked sources, and this many rows of a grid for each band. */
enum { MOST_RANKED = 20, MOST_GRID_ROWS = 5 };

static void print_cell(struct text *text, int width, int decimals, double value) {
    if (isfinite(value)) {
        text_print(text, " %*.*f", width, decimals, value);
    } else {
        text_print(text, " %*s", width, "");
    }
}

static void print_place(struct text *text, const tyto_source *source) {
    if (isnan(source->position.x)) {
        text_print(text, " %8.1f %9.1f", source->azimuth_deg, source->elevation_deg);
    } else {
        text_print(text, " %8.3f %8.3f", source->position.x, source->position.y);
    }
}

static void print_ranking(struct text *text, const struct case_record *record) {
    if (record->ranked == 0) {
        return;
    }
    char bands[BANDS_NAME_SIZE], traits[TRAITS_NAME_SIZE];
    bool far = is_directions_only(record);
    name_overall_bands(record, bands);
    bool weighted = !record->ranks_unweighted, has_intervals = false;
    for (int i = 0; i < record->ranked; i++) {
        has_intervals |= !isnan(record->ranking[i].overall.level_uncertainty_db);
    }
    text_print(text, "Ranking over %s%s\n", bands,
               weighted ? "" : ", unweighted as it is mostly ultrasound");
    text_print(text, " source %s %*slevel (%s)%s%s",
               far ? " azimuth elevation" : "   x (m)    y (m)    z (m)  +/- (m)",
               record->calibrated ? 0 : 2, "", case_level_unit(record),
               weighted ? " A-weighted" : "", has_intervals ? " +/- (dB)" : "");
    if (record->calibrated && !far) {
        text_print(text, " %19s", weighted ? "sound power (dB(A))" : "sound power (dB)");
    }
    text_print(text, "  share\n");
    for (int i = 0; i < min_int(record->ranked, MOST_RANKED); i++) {
        const tyto_ranked_source *ranked = &record->ranking[i];
        const tyto_source *source = &ranked->overall;
        text_print(text, "%7d", source->source);
        print_place(text, source);
        if (!far) {
            print_cell(text, 8, 3, source->position.z);
            print_cell(text, 8, 4, fmax(source->uncertainty.x, source->uncertainty.y));
        }
        print_cell(text, 14, 1, source->level_db);
        if (weighted) {
            print_cell(text, 10, 1, ranked->level_dba);
        }
        if (has_intervals) {
            print_cell(text, 8, 1, source->level_uncertainty_db);
        }
        if (record->calibrated && !far) {
            print_cell(text, 19, 1,
                       as_ranked(record, source->sound_power_db, ranked->sound_power_dba));
        }
        name_traits(record, ranked, traits);
        text_print(text, " %4.0f %%%s%s\n", 100 * ranked->share, traits[0] ? "  " : "", traits);
    }
    if (record->ranked > MOST_RANKED) {
        text_print(text, "        and %d more\n", record->ranked - MOST_RANKED);
    }
    text_print(text, "\n");
}

static void print_band_rows(struct text *text, bool on_grid, const struct band_record *record) {
    const tyto_band *band = &record->band;
    int rows = on_grid ? min_int(band->source_count, MOST_GRID_ROWS) : band->source_count;
    text_print(text, "%10.6g", band->frequency_hz);
    if (band->source_count == 0) {
        text_print(text, "  %s\n", empty_band_reason(band));
    }
    for (int i = 0; i < rows; i++) {
        tyto_source source;
        if (!sum_extended_rows(band, i, &source)) {
            continue;
        }
        text_print(text, "%*s %7d", i > 0 ? 10 : 0, "", source.source);
        print_place(text, &source);
        text_print(text, " %15.1f", source.level_db);
        if (i == 0 && !isnan(band->unexplained)) {
            text_print(text, " %10.0f %%", 100 * band->unexplained);
        }
        text_print(text, "\n");
    }
    if (rows < band->source_count) {
        text_print(text, "%10s    and %d more grid points\n", "", band->source_count - rows);
    }
}

static void print_heading(struct text *text, const tyto_map_result *result,
                          const struct case_record *record) {
    char situation[BANDS_NAME_SIZE];
    name_situation(result, record, situation);
    text_print(text, "%s\n%d microphones, aperture %.4g m; %s; method %s\n\n", record->input,
               record->field.array.count, record->aperture, situation,
               tyto_method_names[record->method]);
}

/* One line for each source of each interval or impact. Gives the last case. */
static const struct case_record *print_history(struct text *text,
                                               const struct case_record *record) {
    char bands[BANDS_NAME_SIZE], traits[TRAITS_NAME_SIZE];
    name_overall_bands(record, bands);
    text_print(
        text,
        "Levels in %s, over %s\n  case %9s length (s)  source %s    level A-weighted exposure\n",
        case_level_unit(record), bands, record->is_impact ? "time (s)" : "start (s)",
        is_directions_only(record) ? " azimuth elevation" : "   x (m)    y (m)");
    for (;; record = next_case(record)) {
        if (record->ranked == 0) {
            text_print(text, "%6d %9.4f %10.3f  no source\n", record->index, record->start,
                       record->seconds);
        }
        for (const tyto_ranked_source *r = record->ranking;
             r < record->ranking + min_int(record->ranked, MOST_RANKED); r++) {
            text_print(text, "%6d %9.4f %10.3f %7d", record->index,
                       record->is_impact ? r->time_s : r->start_s, r->duration_s,
                       r->overall.source);
            print_place(text, &r->overall);
            name_traits(record, r, traits);
            text_print(text, " %8.1f %10.1f %8.1f%s%s\n", r->overall.level_db, r->level_dba,
                       r->exposure_db, traits[0] ? "  " : "", traits);
        }
        if (!goes_on(record)) {
            return record;
        }
    }
}

void print_map_table(struct text *text, const tyto_map_result *result) {
    for (const struct case_record *record = result->first; record; record = next_case(record)) {
        text_print(text, "%s", record != result->first ? "\n" : "");
        if (record->is_part && count_spectra(result) == 1 && !result->options.difference) {
            print_heading(text, result, record);
            const struct case_record *first = record;
            record = print_history(text, first);
            text_print(text, "\n");
            print_account_table(text, first, record);
            continue;
        }
        if (result->cases > 1) {
            text_print(text, "case %d: ", record->index);
        }
        print_heading(text, result, record);
        print_ranking(text, record);
        print_account_table(text, record, record);
        text_print(text, "\n");
        print_tones_table(text, record);
        print_orders_table(text, record);
        text_print(text, " band (Hz)  source %s %*slevel (%s)%s\n",
                   is_directions_only(record) ? " azimuth elevation" : "   x (m)    y (m)",
                   record->calibrated ? 1 : 3, "", case_level_unit(record),
                   is_fit(result->method) ? "  unexplained" : "");
        for (int i = 0; i < record->bands; i++) {
            print_band_rows(text, result->method->rows == ROWS_POINTS, &record->band[i]);
        }
        print_spectra_table(text, result, record);
    }
}
