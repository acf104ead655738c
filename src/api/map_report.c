#include "api/map_report.h"

#include "io/folder.h"
#include "report/html.h"
#include "report/map_picture.h"

enum { LINE = 512, MOST_ROWS = 20 };

static void name_band(const struct case_record *parent, const tyto_band *band, char *name) {
    format_into(name, LINE, "%.6g Hz%s", band->frequency_hz,
                parent->width == TYTO_BAND_THIRD    ? " third octave"
                : parent->width == TYTO_BAND_OCTAVE ? " octave"
                                                    : "");
}

void draw_band(const struct case_record *parent, const struct band_record *record, bool mirror,
               struct text *png) {
    static const char *const legends[] = {
        [TYTO_METHOD_FIT] = "sources from the likelihood fit",
        [TYTO_METHOD_CLEAN_SC] = "CLEAN-SC points",
        [TYTO_METHOD_DAS] = "peaks of the map",
        [TYTO_METHOD_TRANSFORMER] = "sources from the Transformer",
    };
    char title[LINE], subtitle[LINE];
    name_band(parent, &record->band, title);
    bool numbered = parent->group && (parent->index > 0 || parent->next);
    format_into(subtitle, LINE, "%s%s%s, delay-and-sum at z = %.4g m", file_name(parent->input),
                numbered ? ", group " : "", numbered ? parent->group : "", parent->grid.z);
    struct map_picture picture = {
        .title = title,
        .subtitle = subtitle,
        .unit = case_level_unit(parent),
        .grid = &parent->grid,
        .power = record->das,
        .unit_power = case_unit_power(parent),
        .sources = record->band.sources,
        .source_count = record->band.source_count,
        .as_cloud = record->clean_sc != NULL,
        .legend = legends[record->method],
        .mirror = mirror,
    };
    draw_map_picture(&picture, png);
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
    text_print(page, "<dt>Source plane<dd>z = %.4g m\n<dt>Speed of sound<dd>%.1f m/s\n",
               record->grid.z, field->speed);
    if (point_dot(field->mach, field->mach) > 0) {
        text_print(page, "<dt>Flow<dd>Mach (%g, %g, %g)\n", field->mach.x, field->mach.y,
                   field->mach.z);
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

void report_case(struct text *page, const tyto_map_result *result,
                 const struct case_record *record) {
    char title[LINE];
    format_into(title, LINE, "Case %d: %s", record->index, file_name(record->input));
    html_element(page, "h2", result->cases > 1 ? title : file_name(record->input));
    report_setup(page, result, record);
    const char *unit = case_level_unit(record);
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
    text_print(page, "<table>\n<tr><th>Source<th>x (m)<th>y (m)<th>Level (%s)\n",
               case_level_unit(parent));
    for (int i = 0; i < min_int(found->source_count, MOST_ROWS); i++) {
        const tyto_source *source = &found->sources[i];
        text_print(page, "<tr><td>%d<td>%.3f<td>%.3f<td>%.1f\n", i + 1, source->position.x,
                   source->position.y, source->level_db);
    }
    text_print(page, "</table>\n");
    if (found->source_count > MOST_ROWS) {
        text_print(page, "<p class=note>%d more are in sources.csv.\n",
                   found->source_count - MOST_ROWS);
    }
    text_print(page, "</div>\n</section>\n");
}
