#include "output/map/charts.h"

#include "io/folder.h"
#include "output/html.h"
#include "output/plot/campbell_picture.h"
#include "output/plot/curves.h"

#include <stdlib.h>

EMBED_FILE(charts_html, TYTO_PAGES "/charts.html");

#define CAMPBELL_FILE "campbell-%d.png"
#define NARROW_FILE "narrow-band-%d.png"
#define SHOWN_DB 30.0 /* Orders that stay this far below a source's loudest are not charted. */
enum { MOST_CHARTED_CASES = 20, FEWEST_NARROW_BANDS = 10, MOST_LINES = 7, NAME_SIZE = 96 };

static bool has_campbell(const tyto_map_result *result, int index) {
    return result->options.orders > 0 && index < MOST_CHARTED_CASES;
}

static bool has_narrow_chart(int index, tyto_band_width width, int bands) {
    return width == TYTO_BAND_NARROW && bands >= FEWEST_NARROW_BANDS && index < MOST_CHARTED_CASES;
}

tyto_status claim_charts(const struct output *output, const tyto_map_result *result, int index,
                         tyto_band_width width, int bands) {
    char name[NAME_SIZE];
    if (has_campbell(result, index)) {
        format_into(name, sizeof name, CAMPBELL_FILE, index);
        TRY(output_claim(output, name));
    }
    if (has_narrow_chart(index, width, bands)) {
        format_into(name, sizeof name, NARROW_FILE, index);
        TRY(output_claim(output, name));
    }
    return TYTO_OK;
}

/* Gives the loudest level of an order, or NULL if it has none. */
static const tyto_order_level *peak_of(const struct run_up *run_up, int source, int order) {
    const tyto_order_level *cut = order_cut(run_up, source, order), *peak = NULL;
    for (const tyto_order_level *level = cut; level < cut + run_up->speeds; level++) {
        if (isfinite(level->level_db) && (!peak || level->level_db > peak->level_db)) {
            peak = level;
        }
    }
    return peak;
}

/* Writes the indices of a source's loudest orders, loudest first, and gives their count. */
static int choose_orders(const struct run_up *run_up, int source, int chosen[MOST_LINES]) {
    int count = 0;
    for (double below_db = INFINITY, least_db = -INFINITY; count < MOST_LINES; count++) {
        double best_db = least_db;
        for (int order = 0; order < run_up->orders; order++) {
            const tyto_order_level *peak = peak_of(run_up, source, order);
            if (peak && peak->level_db < below_db && peak->level_db > best_db) {
                best_db = peak->level_db;
                chosen[count] = order;
            }
        }
        if (best_db == least_db) {
            break;
        }
        below_db = best_db;
        least_db = fmax(least_db, best_db - SHOWN_DB);
    }
    return count;
}

void print_orders_table(struct text *text, const struct case_record *record) {
    const struct run_up *run_up = &record->run_up;
    if (run_up->sources == 0) {
        return;
    }
    text_print(text, "The loudest orders, from %.0f to %.0f rpm\n", run_up->level->rpm,
               run_up->level[run_up->speeds - 1].rpm);
    text_print(text, "     source   order %*speak (%s)   at rpm    at Hz\n",
               record->calibrated ? 0 : 2, "", case_level_unit(record));
    for (int source = run_up->sources > 1; source < run_up->sources; source++) {
        int chosen[MOST_LINES] = {0}, count = choose_orders(run_up, source, chosen);
        for (int i = 0; i < count; i++) {
            const tyto_order_level *peak = peak_of(run_up, source, chosen[i]);
            char name[NAME_SIZE] = "microphones";
            if (source > 0) {
                format_into(name, sizeof name, "%d", source);
            }
            text_print(text, "%11s %7g %13.1f %8.0f %8.0f\n", name, peak->order, peak->level_db,
                       peak->rpm, peak->frequency_hz);
        }
    }
    text_print(text, "\n");
}

static json_t *rounded_json(const double *values, int count, double per_unit) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        array = json_appended(array, json_finite(round(values[i] * per_unit) / per_unit));
    }
    return array;
}

/* This is a `View` of web/line_chart.js. All its curves have the first one's abscissae. */
static json_t *view_of(const char *name, const struct case_record *record,
                       const struct curve *curves, int count) {
    json_t *lines = json_array();
    for (int i = 0; i < count; i++) {
        lines = json_appended(lines, json_pack("{ss so}", "name", curves[i].name, "y",
                                               rounded_json(curves[i].level, curves->points, 10)));
    }
    return json_pack("{ss ss so so}", "name", name, "unit", case_level_unit(record), "x",
                     count > 0 ? rounded_json(curves->hertz, curves->points, 100) : json_array(),
                     "curves", lines);
}

static const char *name_case(struct arena *arena, const tyto_map_result *result,
                             const struct case_record *record) {
    return result->cases > 1
               ? arena_format(arena, "%s, case %d", file_name(record->input), record->index)
               : file_name(record->input);
}

static json_t *order_view(struct arena *arena, const char *name, const struct case_record *record,
                          int source) {
    const struct run_up *run_up = &record->run_up;
    struct curve curves[MOST_LINES];
    int chosen[MOST_LINES] = {0}, count = choose_orders(run_up, source, chosen);
    for (int i = 0; i < count; i++) {
        const tyto_order_level *cut = order_cut(run_up, source, chosen[i]);
        double *rpm = NEW(arena, double, run_up->speeds),
               *level = NEW(arena, double, run_up->speeds);
        for (int speed = 0; !arena->failed && speed < run_up->speeds; speed++) {
            rpm[speed] = cut[speed].rpm;
            level[speed] = cut[speed].level_db;
        }
        curves[i] = (struct curve){.name = arena_format(arena, "order %g", cut->order),
                                   .points = run_up->speeds,
                                   .hertz = rpm,
                                   .level = level};
    }
    const char *title = source > 0 ? arena_format(arena, "Source %d of %s", source, name)
                                   : arena_format(arena, "Microphones of %s", name);
    return arena->failed ? NULL : view_of(title, record, curves, count);
}

/* Writes the spectra of the loudest sources and then of the microphones, and gives their count. */
static int narrow_curves(struct arena *arena, const struct case_record *record,
                         struct curve curves[MOST_LINES]) {
    int sources = min_int(record->ranked, MOST_LINES - 1);
    double *hertz = NEW(arena, double, record->bands);
    for (int i = 0; i <= sources; i++) {
        int number = i < sources ? record->ranking[i].overall.source : 0;
        double *level = NEW(arena, double, record->bands);
        for (int b = 0; !arena->failed && b < record->bands; b++) {
            const tyto_band *band = &record->band[b].band;
            double power = 0;
            for (int row = 0; row < band->source_count; row++) {
                power += band->sources[row].source == number ? band->sources[row].power : 0;
            }
            hertz[b] = band->frequency_hz;
            level[b] =
                number > 0 ? 10 * log10(power / case_unit_power(record)) : band->mean_level_db;
        }
        curves[i] = (struct curve){.name = number > 0 ? arena_format(arena, "source %d", number)
                                                      : "microphones",
                                   .points = record->bands,
                                   .hertz = hertz,
                                   .level = level};
    }
    return sources + 1;
}

static tyto_status save_campbell(struct output *output, const char *name,
                                 const struct case_record *record, struct text *figures,
                                 json_t **views) {
    struct text png = {0};
    draw_campbell_picture(&record->run_up, name, case_level_unit(record), &png);
    html_png(figures, &png, "Campbell diagrams of the microphones and of the loudest sources");
    for (int i = 1; i <= record->run_up.sources; i++) {
        *views = json_appended(*views,
                               order_view(output->arena, name, record, i % record->run_up.sources));
    }
    return output_write_text(output, arena_format(output->arena, CAMPBELL_FILE, record->index),
                             &png);
}

static tyto_status save_narrow(struct output *output, const char *name,
                               const struct case_record *record, json_t **views) {
    struct curve curves[MOST_LINES];
    int count = narrow_curves(output->arena, record, curves);
    const char *label = arena_format(output->arena, "Level, %s", case_level_unit(record));
    if (output->arena->failed) {
        return NO_MEMORY(output->context);
    }
    *views = json_appended(*views, view_of(name, record, curves, count));
    struct text png = {0};
    draw_narrow_band_curves(curves, count, label, &png);
    return output_write_text(output, arena_format(output->arena, NARROW_FILE, record->index), &png);
}

/* Takes over the views, and gives whether there were any. The page's script reads the `Chart`. */
static bool print_chart(struct text *figures, const char *title, const char *axis,
                        const char *axis_unit, json_t *views) {
    bool has_views = json_array_size(views) > 0;
    json_t *chart = json_pack("{ss ss ss so}", "title", title, "axis", axis, "axis_unit", axis_unit,
                              "views", views);
    char *text = json_dumps(chart, JSON_COMPACT | JSON_REAL_PRECISION(9));
    figures->failed |= !text;
    if (text && has_views) {
        html_element(figures, "div class=chart-data hidden", text);
    }
    free(text);
    json_decref(chart);
    return has_views;
}

static tyto_status save_cases(struct output *output, const tyto_map_result *result,
                              struct text *figures, json_t **orders, json_t **spectra) {
    for (const struct case_record *record = result->first;
         record && record->index < MOST_CHARTED_CASES; record = next_case(record)) {
        const char *name = name_case(output->arena, result, record);
        if (!name) {
            return NO_MEMORY(output->context);
        }
        if (record->run_up.sources > 0) {
            TRY(save_campbell(output, name, record, figures, orders));
        }
        if (has_narrow_chart(record->index, record->width, record->bands)) {
            TRY(save_narrow(output, name, record, spectra));
        }
    }
    return TYTO_OK;
}

tyto_status save_charts(struct output *output, const tyto_map_result *result,
                        struct text *figures) {
    json_t *orders = json_array(), *spectra = json_array();
    tyto_status status = save_cases(output, result, figures, &orders, &spectra);
    bool has_charts = print_chart(figures, "Orders", "Rate of turn", "rpm", orders);
    has_charts |= print_chart(figures, "Narrow-band spectra", "Frequency", "Hz", spectra);
    if (has_charts) {
        text_print(figures, "%s", charts_html);
    }
    return status;
}
