#include "output/map/report.h"

#include "io/folder.h"
#include "output/html.h"
#include "output/map/layers.h"
#include "output/map/mesh.h"
#include "output/map/phrases.h"
#include "output/map/view.h"

EMBED_FILE(map_report_html, TYTO_PAGES "/map_report.html");

/* These keep the page below 10 MB. */
#define ALL_POINTS 4.0e6
#define ALL_SECOND_POINTS 1.0e6
/* A report draws at most this many patches in all its maps. */
#define ALL_PATCHES 2.0e4
enum {
    MOST_MAPS = 4000,
    MOST_POINTS = 161 * 161,
    FEWEST_SECOND_POINTS = 40 * 40,
    MOST_SETUPS = 8,
    LINE = 512
};

static void report_setup(struct text *page, const tyto_map_result *result,
                         const struct case_record *record) {
    const struct sound_field *field = &record->field;
    const tyto_map_options *options = &result->options;
    char line[LINE];
    format_into(line, LINE, "%d microphones, aperture %.4g m (%s)", field->array.count,
                record->aperture,
                result->array_name ? file_name(result->array_name) : "from the input");
    text_print(page, "<dl>\n<dt>Recording</dt>");
    html_element(page, "dd", file_name(record->input));
    text_print(page, "<dt>Array</dt>");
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
    if (result->surface) {
        text_print(page, "<dt>Surface</dt>");
        html_element(page, "dd", file_name(result->surface));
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
    for (const struct band_record *band = record->band; band < record->band + record->bands;
         band++) {
        if (band->band.state != TYTO_BAND_MAPPED) {
            text_print(page, "<dt>Not mapped<dd>%.6g Hz: %s\n", band->band.frequency_hz,
                       empty_band_reason(&band->band));
        }
    }
    text_print(page, "<dt>Method<dd>%s\n<dt>Maps<dd>%s, %s steering, diagonal %s\n</dl>\n",
               result->method->title, layer_title(record, main_layer(record)),
               tyto_steering_names[options->steering],
               options->keep_diagonal || result->method->needs_diagonal ? "kept" : "removed");
}

static int count_maps(const struct case_record *record) {
    int count = 0;
    for (int i = 0; i < record->bands; i++) {
        count += record->band[i].das != NULL;
    }
    return count;
}

/* Of too many cases, it takes every `*stride`-th. */
static json_t *views_json(const tyto_map_result *result, int *stride) {
    int maps = 0, index = 0;
    for (const struct case_record *record = result->first; record; record = next_case(record)) {
        maps += count_maps(record);
    }
    *stride = max_int((maps + MOST_MAPS - 1) / MOST_MAPS, 1);
    double shown = fmax((double)maps / *stride, 1);
    struct view_size size = {.points = (int)fmin(ALL_POINTS / shown, MOST_POINTS),
                             .patches = (int)fmin(ALL_PATCHES / shown, MOST_PATCHES)};
    if (ALL_SECOND_POINTS / shown >= FEWEST_SECOND_POINTS) {
        size.second_points = (int)fmin(ALL_SECOND_POINTS / shown, MOST_POINTS);
    }
    json_t *views = json_array();
    for (const struct case_record *record = result->first; record; record = next_case(record)) {
        if (count_maps(record) > 0 && index++ % *stride == 0) {
            views = json_appended(views, view_json(result, record, size));
        }
    }
    return views;
}

static json_t *photo_json(const struct band_view *view) {
    if (!view->photo.pixels) {
        return json_null();
    }
    struct text jpeg = {0};
    print_jpeg(&jpeg, &view->photo);
    return json_pack("{so sf}", "src", data_url("image/jpeg", &jpeg), "field_of_view_deg",
                     view->field_of_view_deg);
}

static void print_setups(struct text *page, const tyto_map_result *result, int stride) {
    text_print(page, "<h2>Set-up</h2>\n");
    int input = -1, count = 0;
    for (const struct case_record *record = result->first; record && count < MOST_SETUPS;
         record = next_case(record)) {
        if (record->input_index != input) {
            report_setup(page, result, record);
            input = record->input_index;
            count++;
        }
    }
    if (stride > 1) {
        text_print(page,
                   "<p class=note>This page shows one case in %d. The tables beside it have all.\n",
                   stride);
    }
}

void print_map_report(struct text *page, const struct map_report *report) {
    const tyto_map_result *result = report->result;
    const tyto_save_options *options = report->options;
    struct arena arena = {0};
    const char *title = valid_utf8(&arena, options->title ? options->title : "Sound sources");
    const char *notes = valid_utf8(&arena, options->notes ? options->notes : "");
    page->failed |= arena.failed;
    html_begin(page, title ? title : "");
    if (notes && notes[0]) {
        html_element(page, "p class=notes", notes);
    }
    arena_release(&arena);
    if (json_array_size(report->sounds) > 0) {
        html_sound_notice(page, "a few seconds from the direction of each loud source");
    }
    if (report->overall) {
        text_print(page, "<noscript>");
        html_png(page, report->overall, "The A-weighted map, with the numbered sources");
        text_print(page, "</noscript>\n");
    }
    int stride = 1;
    html_data(page, json_pack("{so so so so sb sf}", "mesh", mesh_json(result->first->grid.surface),
                              "cases", views_json(result, &stride), "photo",
                              photo_json(report->view), "sounds", report->sounds, "mirror",
                              report->view->mirror, "range_db", report->view->range_db));
    text_print(page, "%s", map_report_html);
    page->failed |= report->figures->failed;
    if (report->figures->length > 0) {
        text_print(page, "<h2>Over time, frequency, regions and cases</h2>\n%s",
                   report->figures->data);
    }
    print_setups(page, result, stride);
    html_caveats(page, result->caveat, result->warnings, result->files, result->file_count);
    html_end(page);
}
