/* A mapping as a table for people. */
#include "api/arguments.h"
#include "api/map_result.h"

#include <string.h>

const char *empty_band_reason(const tyto_band *band) {
    static const char *const reasons[] = {"no source", "no bin in this band",
                                          "above the Nyquist frequency",
                                          "beyond the model's frequencies"};
    return reasons[band->state];
}

void name_overall_bands(const struct case_record *record, char name[BANDS_NAME_SIZE]) {
    enum { MOST_LISTED = 6 };
    double hertz[MOST_LISTED] = {0}, last = 0;
    int count = 0;
    for (int i = 0; i < record->bands; i++) {
        if (record->band[i].band.state == TYTO_BAND_MAPPED) {
            last = record->band[i].band.frequency_hz;
            hertz[min_int(count++, MOST_LISTED - 1)] = last;
        }
    }
    const char *kind = record->width == TYTO_BAND_THIRD    ? "third octave"
                       : record->width == TYTO_BAND_OCTAVE ? "octave"
                                                           : "narrow band";
    if (count > MOST_LISTED) {
        format_into(name, BANDS_NAME_SIZE, "%d %ss from %.6g to %.6g Hz", count, kind, hertz[0],
                    last);
        return;
    }
    format_into(name, BANDS_NAME_SIZE, "the %s%s at", kind, count > 1 ? "s" : "");
    for (int i = 0; i < count; i++) {
        size_t used = strlen(name);
        const char *after = i + 1 == count ? " Hz" : i + 2 == count ? " and" : ",";
        format_into(name + used, BANDS_NAME_SIZE - used, " %.6g%s", hertz[i], after);
    }
}

void name_traits(const struct case_record *record, const tyto_source *source,
                 char name[TRAITS_NAME_SIZE]) {
    int partner = 0, echoes = 0;
    for (int i = record->ranked - 1; i >= 0; i--) {
        const tyto_source *other = &record->ranking[i].overall;
        partner = other->group == source->group && other != source ? other->source : partner;
    }
    for (int i = 0; i < record->echoes; i++) {
        echoes += record->echo[i].source == source->source;
    }
    char coherent[TRAITS_NAME_SIZE] = "", echoing[TRAITS_NAME_SIZE] = "", all[TRAITS_NAME_SIZE];
    if (partner > 0) {
        format_into(coherent, sizeof coherent, ", coherent with %d", partner);
    }
    if (echoes > 0) {
        format_into(echoing, sizeof echoing, ", %d echo%s left out", echoes,
                    echoes > 1 ? "es" : "");
    }
    format_into(all, sizeof all, "%s%s%s%s", source->extended ? ", extended" : "",
                isinf(source->uncertainty.z) ? ", at least this far" : "", coherent, echoing);
    format_into(name, TRAITS_NAME_SIZE, "%s", all[0] ? all + 2 : "");
}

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

bool sum_extended_rows(const tyto_band *band, int row, tyto_source *sum) {
    *sum = band->sources[row];
    tyto_point moment = {0};
    double power = 0;
    for (int i = 0; i < band->source_count && sum->extended; i++) {
        const tyto_source *other = &band->sources[i];
        if (other->source != sum->source) {
            continue;
        }
        if (i < row) {
            return false;
        }
        power += other->power;
        moment = point_plus(moment, point_scaled(other->position, other->power));
    }
    if (sum->extended) {
        sum->position = point_scaled(moment, 1 / power);
        sum->uncertainty = (tyto_point){NAN, NAN, NAN};
        sum->level_db += 10 * log10(power / sum->power);
        sum->power = power;
    }
    return true;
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

static void print_table(struct text *text, const tyto_map_result *result) {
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
