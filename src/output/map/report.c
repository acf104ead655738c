#include "output/map/report.h"

#include "io/folder.h"
#include "output/html.h"
#include "output/map/text.h"
#include "output/plot/curves.h"
#include "output/plot/map_picture.h"

enum { LINE = 512, MOST_ROWS = 20 };

static void name_band(const struct case_record *parent, const tyto_band *band, char *name) {
    format_into(name, LINE, "%.6g Hz%s", band->frequency_hz,
                parent->width == TYTO_BAND_THIRD    ? " third octave"
                : parent->width == TYTO_BAND_OCTAVE ? " octave"
                                                    : "");
}

void draw_band(const struct case_record *parent, const struct band_record *record,
               const struct band_view *view, struct text *png) {
    static const char *const legends[] = {
        [TYTO_METHOD_FIT] = "sources from the likelihood fit",
        [TYTO_METHOD_CLEAN_SC] = "CLEAN-SC points",
        [TYTO_METHOD_DAS] = "peaks of the map",
        [TYTO_METHOD_TRANSFORMER] = "sources from the Transformer",
    };
    char title[LINE], subtitle[LINE];
    name_band(parent, &record->band, title);
    bool numbered = parent->group && (parent->index > 0 || parent->next);
    char when[LINE / 4] = "", where[LINE / 4] = "";
    if (parent->is_part) {
        format_into(when, sizeof when, ", %.6g to %.6g s", parent->start,
                    parent->start + parent->seconds);
    }
    if (!is_directions_only(parent)) {
        format_into(where, sizeof where, " at z = %.4g m%s", parent->grid.z,
                    parent->movement.moves ? ", as at the middle of the time" : "");
    }
    format_into(subtitle, LINE, "%s%s%s%s, delay-and-sum%s", file_name(parent->input),
                numbered ? ", group " : "", numbered ? parent->group : "", when, where);
    struct map_picture picture = {
        .title = title,
        .subtitle = subtitle,
        .unit = case_level_unit(parent),
        .grid = &parent->grid,
        .power = record->das,
        .unit_power = case_unit_power(parent),
        .sources = record->band.sources,
        .source_count = record->band.source_count,
        .as_cloud = record->on_grid,
        .centre = geometry_centroid(&parent->field.array),
        .photo = view->photo.pixels ? &view->photo : NULL,
        .field_of_view_deg = view->field_of_view_deg,
        .legend = record->band.extended ? "sources from the likelihood fit; dots are extended ones"
                                        : legends[record->method],
        .mirror = view->mirror,
        .camera_has_x_left = !parent->field.array.seen_from_behind &&
                             parent->grid.z > geometry_centroid(&parent->field.array).z,
    };
    draw_map_picture(&picture, png);
}

void draw_spectra(const tyto_map_result *result, bool differences, struct text *png) {
    struct arena arena = {0};
    struct curve curves[MAX_CURVES];
    const char *label = differences
                            ? "Level less that of case 0, dB"
                            : arena_format(&arena, "Level, %s", case_level_unit(result->first));
    int count = 0, spectra = count_spectra(result);
    for (const struct case_record *record = differences ? result->first->next : result->first;
         record; record = record->next) {
        for (int spectrum = 0; spectrum < spectra && count < MAX_CURVES; spectrum++) {
            const char *name = spectrum_name(result, spectrum);
            double *x = NEW(&arena, double, record->bands), *y = NEW(&arena, double, record->bands);
            for (int band = 0; !arena.failed && band < record->bands; band++) {
                struct summed_level level = sum_level(result, record, spectrum, band);
                x[band] = record->band[band].band.frequency_hz;
                y[band] = differences ? level.difference_db : level.level_db;
            }
            curves[count++] = (struct curve){
                .name = result->cases > 1 ? arena_format(&arena, "%s, case %d", name, record->index)
                                          : name,
                .points = record->bands,
                .hertz = x,
                .level = y};
        }
    }

    png->failed |= arena.failed;
    if (!arena.failed) {
        draw_spectrum_curves(curves, count, label, png);
    }
    arena_release(&arena);
}

void report_begin(struct text *page, const tyto_map_result *result) {
    html_begin(page, "Sound sources");
    html_warnings(page, result->warning, result->warnings);
}

static void report_setup(struct text *page, const tyto_map_result *result,
                         const struct case_record *record) {
    const struct sound_field *field = &record->field;
    const tyto_map_options *options = &result->options;
    char line[LINE];
    format_into(line, LINE, "%d microphones, aperture %.4g m (%s)", field->array.count,
                record->aperture,
                result->array_name ? file_name(result->array_name) : "from the input");
    text_print(page, "<dl>\n<dt>Array</dt>");
    html_element(page, "dd", line);
    name_situation(result, record, line);
    text_print(page, "<dt>Search<dd>%s\n<dt>Speed of sound<dd>%.1f m/s\n", line, field->speed);
    if (point_dot(field->mach, field->mach) > 0) {
        text_print(page, "<dt>Flow<dd>Mach (%g, %g, %g)\n", field->mach.x, field->mach.y,
                   field->mach.z);
    }
    if (field->has_shear_layer) {
        text_print(page, "<dt>Shear layer<dd>z = %g m\n", field->shear_z);
    }
    if (field->has_ground) {
        text_print(page, "<dt>Ground<dd>y = %g m; levels include its echo\n", field->ground_y);
    }
    if (result->background) {
        text_print(page, "<dt>Subtracted</dt>");
        html_element(page, "dd", file_name(result->background));
    }
    text_print(page, "<dt>Levels<dd>%s at (%.3f, %.3f, %.3f) m\n", case_level_unit(record),
               field->reference.x, field->reference.y, field->reference.z);
    if (record->block > 0) {
        text_print(
            page,
            "<dt>Spectra<dd>%.4g s at %g Hz: %.0f blocks of %d samples, %s window, %g %% overlap\n",
            record->seconds, record->rate, record->snapshots, record->block,
            tyto_window_names[options->window], options->overlap_percent);
    }
    text_print(page,
               "<dt>Method<dd>%s\n<dt>Maps<dd>delay-and-sum, %s steering, diagonal %s\n</dl>\n",
               tyto_method_names[record->band[0].method], tyto_steering_names[options->steering],
               options->keep_diagonal ? "kept" : "removed");
}

static const char *place_headings(const struct case_record *record) {
    return is_directions_only(record) ? "<th>Azimuth (deg)<th>Elevation (deg)"
                                      : "<th>x (m)<th>y (m)<th>z (m)";
}

static void report_place(struct text *page, const tyto_source *source) {
    tyto_point at = source->position;
    if (isnan(at.x)) {
        text_print(page, "<td>%.1f<td>%.1f", source->azimuth_deg, source->elevation_deg);
    } else {
        text_print(page, "<td>%.3f<td>%.3f<td>%.3f", at.x, at.y, at.z);
    }
}

static void report_ranking(struct text *page, const struct case_record *record) {
    char bands[BANDS_NAME_SIZE], traits[TRAITS_NAME_SIZE];
    bool has_watts = record->calibrated && !is_directions_only(record);
    name_overall_bands(record, bands);
    text_print(page, "<p>Overall levels are those of %s.\n", bands);
    if (record->ranked == 0) {
        return;
    }
    text_print(page,
               "<table>\n<tr><th>Source%s<th>Overall (%s)<th>A-weighted%s<th>Share (%%)<th>Notes\n",
               place_headings(record), case_level_unit(record),
               has_watts ? "<th>Sound power (dB(A))" : "");
    for (int i = 0; i < min_int(record->ranked, MOST_ROWS); i++) {
        const tyto_ranked_source *ranked = &record->ranking[i];
        const tyto_source *source = &ranked->overall;
        text_print(page, "<tr><td>%d", source->source);
        report_place(page, source);
        text_print(page, "<td>%.1f<td>%.1f", source->level_db, ranked->level_dba);
        if (has_watts) {
            html_number_cell(page, 1, ranked->sound_power_dba);
        }
        name_traits(record, source, traits);
        text_print(page, "<td>%.0f<td>%s\n", 100 * ranked->share, traits);
    }
    text_print(page, "</table>\n<p>\n");
}

void report_case(struct text *page, const tyto_map_result *result,
                 const struct case_record *record) {
    char title[LINE];
    format_into(title, LINE, "Case %d: %s", record->index, file_name(record->input));
    html_element(page, "h2", result->cases > 1 ? title : file_name(record->input));
    if (count_spectra(result) > 0) {
        report_ranking(page, record);
    }
    report_setup(page, result, record);
    const char *unit = case_level_unit(record);
    for (int spectrum = 0; spectrum < count_spectra(result); spectrum++) {
        struct summed_level level = sum_level(result, record, spectrum, -1);
        if (spectrum == 0) {
            text_print(page, "<table>\n<tr><th>Sources<th>Overall (%s)<th>A-weighted%s", unit,
                       result->options.difference ? "<th>Less case 0 (dB)" : "");
        }
        text_print(page, "\n<tr>");
        html_element(page, "td", spectrum_name(result, spectrum));
        const double cells[] = {level.level_db, level.level_dba, level.difference_db};
        for (int i = 0; i < 2 + result->options.difference; i++) {
            html_number_cell(page, 1, cells[i]);
        }
        text_print(page, "%s", spectrum + 1 == count_spectra(result) ? "\n</table>\n<p>\n" : "");
    }
    text_print(page,
               "<table>\n<tr><th>Band (Hz)<th>At the microphones (%s)<th>Sources<th>Strongest "
               "(%s)<th>Unexplained (%%)\n",
               unit, unit);
    for (int i = 0; i < record->bands; i++) {
        const tyto_band *band = &record->band[i].band;
        text_print(page, "<tr><td><a href=\"#band-%d-%d\">%.6g</a>", record->index, i,
                   band->frequency_hz);
        html_number_cell(page, 1, band->mean_level_db);
        if (band->source_count > 0) {
            text_print(page, "<td>%d<td>%.1f", band->source_count, band->sources[0].level_db);
        } else {
            text_print(page, "<td colspan=2>%s", empty_band_reason(band));
        }
        html_number_cell(page, 0, 100 * band->unexplained);
        text_print(page, "\n");
    }
    text_print(page, "</table>\n");
}

void report_band(struct text *page, const struct case_record *parent, int band,
                 const struct text *png) {
    const tyto_band *found = &parent->band[band].band;
    char name[LINE];
    name_band(parent, found, name);
    text_print(page, "<section id=\"band-%d-%d\">\n", parent->index, band);
    html_png(page, png, name);
    text_print(page, "<div>\n<h3>%s</h3>\n", name);
    if (found->source_count == 0) {
        text_print(page, "<p>No source.\n</div>\n</section>\n");
        return;
    }
    text_print(page, "<table>\n<tr><th>Source%s%s<th>Level (%s)\n", place_headings(parent),
               is_directions_only(parent) ? "" : "<th>&plusmn; (m)", case_level_unit(parent));
    int row = 0;
    for (int listed = 0; row < found->source_count && listed < MOST_ROWS; row++) {
        tyto_source source;
        if (!sum_extended_rows(found, row, &source)) {
            continue;
        }
        text_print(page, "<tr><td>%d%s", source.source,
                   source.extended ? " (extended)"
                   : source.fixed  ? " (fixed)"
                                   : "");
        report_place(page, &source);
        if (!is_directions_only(parent)) {
            html_number_cell(page, 4, fmax(source.uncertainty.x, source.uncertainty.y));
        }
        text_print(page, "<td>%.1f\n", source.level_db);
        listed++;
    }
    text_print(page, "</table>\n");
    if (!isnan(found->reflection)) {
        text_print(page, "<p class=note>The plane y = %.3f m reflects %.2f of the pressure.\n",
                   found->ground_y_m, found->reflection);
    }
    if (found->source_count > row) {
        text_print(page, "<p class=note>%d more are in sources.csv.\n", found->source_count - row);
    }
    text_print(page, "</div>\n</section>\n");
}
