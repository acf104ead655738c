#include "output/map/save.h"

#include "base/parallel.h"
#include "io/aiaa.h"
#include "io/file.h"
#include "output/html.h"
#include "output/map/charts.h"
#include "output/map/history.h"
#include "output/map/listen.h"
#include "output/map/mesh.h"
#include "output/map/report.h"
#include "output/map/rows.h"
#include "output/map/text.h"
#include "result/map_arrays.h"

#include <string.h>

#define PICTURE_FILE "map-%d-%.8gHz.png"
#define OVERALL_FILE "map-%d.png"
#define MESH_FILE "map-%d.ply"
#define HISTORY_FILE "history-%d.%s"
#define MATRIX_FILE "csm-%d.h5"
enum { MOST_PICTURES = 200, MOST_OVERALL = 50, OVERALL = -1, NAME_SIZE = 96 };

struct table_of_result {
    const tyto_map_result *result;
    const struct column_table *table;
};

static void print_table(struct text *text, const void *subject) {
    const struct table_of_result *rows = subject;
    print_rows_csv(text, rows->result, rows->table);
}

static void print_json(struct text *text, const void *subject) {
    const struct map_saver *saver = subject;
    print_bare_map_json(text, saver->result, saver->output.inputs, saver->output.input_count);
}

static void print_history(struct text *text, const void *first) {
    print_history_csv(text, first);
}

static tyto_status save_table(struct output *output, const tyto_map_result *result,
                              const struct column_table *table) {
    char name[NAME_SIZE];
    format_into(name, sizeof name, "%s.csv", table->name);
    return output_print(output, name, print_table, &(struct table_of_result){result, table});
}

/* Writes delay-and-sum's maps or the method's, of the bands that were mapped. */
static void write_layer(struct h5_file *file, const struct case_record *record, const char *layer,
                        bool is_das, int mapped) {
    char name[NAME_SIZE];
    format_into(name, sizeof name, "%d/%s", record->index, layer);
    int sizes[2], rank = 1 + grid_shape(&record->grid, sizes);
    h5_write(file, name, H5_FLOAT, (struct h5_shape){rank, {mapped, sizes[0], sizes[1]}}, NULL);
    h5_set_text(file, name, "unit", record->calibrated ? "Pa^2" : "FS^2");
    for (int i = 0, row = 0; i < record->bands; i++) {
        const struct band_record *band = &record->band[i];
        if (band->das && is_das) {
            h5_write_rows(file, name, H5_FLOAT, row++, 1, band->das);
        } else if (band->das) {
            struct arena arena = {0};
            float *map = NEW(&arena, float, grid_size(&record->grid));
            file->failed |= !map;
            if (map) {
                copy_method_map(record, band, map);
                h5_write_rows(file, name, H5_FLOAT, row++, 1, map);
            }
            arena_release(&arena);
        }
    }
}

static void write_axis(struct h5_file *file, int index, const char *axis, const double *values,
                       int count) {
    char name[NAME_SIZE];
    format_into(name, sizeof name, "%d/%s", index, axis);
    h5_write(file, name, H5_DOUBLE, (struct h5_shape){1, {count}}, values);
}

static double stated_z(const struct case_record *record) {
    return is_directions_only(record) ? INFINITY : record->grid.z;
}

static void write_points(struct h5_file *file, struct arena *arena,
                         const struct case_record *record) {
    const tyto_point *points = grid_points(arena, &record->grid);
    const char *name = arena_format(arena, "%d/points_m", record->index);
    if (!arena->failed) {
        h5_write(file, name, H5_DOUBLE, (struct h5_shape){2, {grid_size(&record->grid), 3}},
                 points);
    }
}

static void write_axes(struct h5_file *file, struct arena *arena,
                       const struct case_record *record) {
    const struct grid *grid = &record->grid;
    double *x = NEW(arena, double, grid->nx), *y = NEW(arena, double, grid->ny);
    if (arena->failed) {
        return;
    }
    for (int i = 0; i < grid->nx; i++) {
        x[i] = grid_node(grid, i * grid->ny).x;
    }
    for (int i = 0; i < grid->ny; i++) {
        y[i] = grid_node(grid, i).y;
    }
    const char *const *axes = coordinates_row(grid->coordinates)->data_set;
    write_axis(file, record->index, axes[0], x, grid->nx);
    write_axis(file, record->index, axes[1], y, grid->ny);
    write_axis(file, record->index, "z_m", &(double){stated_z(record)}, 1);
}

static void write_case_maps(struct h5_file *file, const struct case_record *record) {
    struct arena arena = {0};
    double *frequency = NEW(&arena, double, record->bands);
    (record->grid.surface ? write_points : write_axes)(file, &arena, record);
    file->failed |= arena.failed;
    if (!arena.failed) {
        int mapped = 0;
        for (int i = 0; i < record->bands; i++) {
            if (record->band[i].das) {
                frequency[mapped++] = record->band[i].band.frequency_hz;
            }
        }
        write_axis(file, record->index, "frequency_hz", frequency, mapped);
        if (mapped > 0) {
            write_layer(file, record, "das", true, mapped);
            write_layer(file, record, "map", false, mapped);
        }
        if (mapped > 0 && case_method(record)->rows == ROWS_POINTS) {
            write_layer(file, record, "sources", false, mapped);
        }
    }
    arena_release(&arena);
}

static tyto_status save_maps(struct output *output, const tyto_map_result *result) {
    const char *temporary = NULL;
    struct h5_file *file = NULL;
    TRY(output_stage(output, "maps.h5", &temporary));
    TRY(h5_create(output->context, output->arena, "maps.h5", temporary, &file));
    for (const struct case_record *record = result->first; record && !file->failed;
         record = next_case(record)) {
        if (record->keeps_maps) {
            write_case_maps(file, record);
        }
    }
    return h5_finish(file);
}

static tyto_status save_matrices(struct output *output, const tyto_map_result *result) {
    for (const struct case_record *record = result->first; record && result->options.with_matrices;
         record = next_case(record)) {
        const char *name = arena_format(output->arena, MATRIX_FILE, record->index),
                   *temporary = NULL;
        struct h5_file *file = NULL;
        TRY(output_stage(output, name, &temporary));
        TRY(h5_create(output->context, output->arena, name, temporary, &file));
        const struct sound_field *field = &record->field;
        struct csm_export export = {.setup = {.array = field->array,
                                              .speed = field->speed,
                                              .distance = stated_z(record),
                                              .mach = field->mach,
                                              .has_shear_layer = field->has_shear_layer,
                                              .shear_z = field->shear_z},
                                    .region = record->grid.region,
                                    .in_pascals = record->calibrated,
                                    .csm = &record->csm};
        aiaa_write(file, &export);
        TRY(h5_finish(file));
    }
    return TYTO_OK;
}

struct gallery {
    struct band_view view;
    struct text figures; /* for the report */
    int count, overall, left_out;
    struct picture {
        const struct case_record *parent;
        int band; /* or OVERALL */
        struct text png;
    } picture[MOST_PICTURES + MOST_OVERALL];
};

static void release_gallery(void *resource) {
    struct gallery *gallery = resource;
    text_release(&gallery->figures);
    for (int i = 0; i < gallery->count; i++) {
        text_release(&gallery->picture[i].png);
    }
}

static void draw_picture(void *data, int index, int worker) {
    (void)worker;
    struct gallery *gallery = data;
    struct picture *picture = &gallery->picture[index];
    if (picture->band == OVERALL) {
        draw_overall(picture->parent, &gallery->view, &picture->png);
    } else {
        draw_band(picture->parent, &picture->parent->band[picture->band], &gallery->view,
                  &picture->png);
    }
}

static void choose_pictures(const struct case_record *record, struct gallery *gallery) {
    bool is_first = true;
    for (int i = 0; i < record->bands; i++) {
        if (!record->band[i].das) {
            continue;
        }
        if (is_first && record->index < MOST_OVERALL) {
            gallery->picture[gallery->count++] =
                (struct picture){.parent = record, .band = OVERALL};
            gallery->overall++;
        }
        is_first = false;
        if (gallery->count - gallery->overall < MOST_PICTURES) {
            gallery->picture[gallery->count++] = (struct picture){.parent = record, .band = i};
        } else {
            gallery->left_out++;
        }
    }
}

static tyto_status save_pictures(struct output *output, const tyto_map_result *result,
                                 struct gallery *gallery) {
    for (const struct case_record *record = result->first; record; record = next_case(record)) {
        choose_pictures(record, gallery);
    }
    if (gallery->left_out > 0) {
        context_warn(output->context,
                     "only the first %d bands get a picture; maps.h5 has the other %d too",
                     MOST_PICTURES, gallery->left_out);
    }
    TRY(context_progress(output->context, "drawing", 0));
    parallel_for(output->context->threads, gallery->count, draw_picture, gallery);
    for (const struct picture *picture = gallery->picture;
         picture < gallery->picture + gallery->count; picture++) {
        const struct case_record *parent = picture->parent;
        const char *name = picture->band == OVERALL
                               ? arena_format(output->arena, OVERALL_FILE, parent->index)
                               : arena_format(output->arena, PICTURE_FILE, parent->index,
                                              parent->band[picture->band].band.frequency_hz);
        if (picture->png.failed) {
            return NO_MEMORY(output->context);
        }
        TRY(output_write(output, name, picture->png.data, picture->png.length));
        if (picture->band == OVERALL && parent->grid.surface) {
            struct text ply = {0};
            print_map_ply(&ply, parent, gallery->view.range_db);
            TRY(output_write_text(output, arena_format(output->arena, MESH_FILE, parent->index),
                                  &ply));
        }
    }
    return TYTO_OK;
}

static bool draws_spectra(const tyto_map_result *result, int bands) {
    return count_spectra(result) > 0 && (bands > 1 || result->options.sum_count > 0);
}

static tyto_status save_spectra(struct output *output, const tyto_map_result *result,
                                struct gallery *gallery) {
    if (count_spectra(result) == 0) {
        return TYTO_OK;
    }
    TRY(save_table(output, result, &spectrum_table));
    for (int i = 0; i <= result->options.difference && draws_spectra(result, result->first->bands);
         i++) {
        struct text png = {0};
        draw_spectra(result, i == 1, &png);
        if (result->options.sum_count > 0 || result->options.difference) {
            html_png(&gallery->figures, &png,
                     i == 0 ? "Summed spectra" : "Their differences from the first case");
        }
        TRY(output_write_text(output, i == 0 ? "spectra.png" : "difference.png", &png));
    }
    return TYTO_OK;
}

/* Also puts their pictures into the gallery's part of a page. */
static tyto_status save_histories(struct output *output, const tyto_map_result *result,
                                  struct gallery *gallery) {
    for (const struct case_record *record = result->first; record && count_spectra(result) > 0;
         record = next_case(record)) {
        if (!record->sonogram) {
            continue;
        }
        TRY(output_print(output,
                         arena_format(output->arena, HISTORY_FILE, record->input_index, "csv"),
                         print_history, record));
        struct text text = {0};
        draw_history(record, &text);
        html_png(&gallery->figures, &text,
                 "Each source's level against time, over the spectrogram");
        TRY(output_write_text(
            output, arena_format(output->arena, HISTORY_FILE, record->input_index, "png"), &text));
    }
    return TYTO_OK;
}

static tyto_status save_report(struct map_saver *saver, const struct gallery *gallery) {
    struct map_report report = {.result = saver->result,
                                .options = saver->options,
                                .view = &gallery->view,
                                .overall = gallery->count > 0 ? &gallery->picture[0].png : NULL,
                                .figures = &gallery->figures};
    if (saver->options->no_audio) {
        report.sounds = json_array();
    } else {
        TRY(hear_sources(saver->output.context, saver->result, &report.sounds));
    }
    saver->report_has_sound = json_array_size(report.sounds) > 0;
    struct text page = {0};
    print_map_report(&page, &report);
    return output_write_text(&saver->output, "report.html", &page);
}

tyto_status guard_inputs(struct output *output, const tyto_map_result *result,
                         const tyto_save_options *options) {
    const char **files = NEW(output->arena, const char *, result->file_count + 1);
    if (!files) {
        return NO_MEMORY(output->context);
    }
    for (int i = 0; i < result->file_count; i++) {
        files[i] = result->files[i];
    }
    files[result->file_count] = options->photo;
    output->inputs = files;
    output->input_count = result->file_count + 1;
    return TYTO_OK;
}

tyto_status map_saver_open(tyto_context *context, struct arena *arena,
                           const tyto_map_result *result, const char *folder,
                           const tyto_save_options *options, struct map_saver *saver) {
    static const char *const names[] = {"sources.csv", "sources.json", "ranking.csv", "maps.h5"};
    *saver = (struct map_saver){
        .output = {.context = context, .arena = arena, .folder = folder, .kind = "map"},
        .result = result,
        .options = options};
    TRY(guard_inputs(&saver->output, result, options));
    TRY(open_band_view(context, arena, options, &saver->view));
    struct output *output = &saver->output;
    TRY(output_open(output));
    TRY(output_claim_all(output, names, COUNT_OF(names)));
    if (is_fit(result->method)) {
        TRY(output_claim(output, "tones.csv"));
    }
    if (count_spectra(result) > 0) {
        TRY(output_claim(output, "spectra.csv"));
    }
    if (result->options.orders > 0) {
        TRY(output_claim(output, "orders.csv"));
    }
    bool has_parts =
        count_spectra(result) > 0 && (result->options.interval_s > 0 || result->options.transients);
    for (int i = 0; i < 2 * result->input_count && has_parts; i++) {
        char name[NAME_SIZE];
        format_into(name, sizeof name, HISTORY_FILE, i / 2, i % 2 ? "png" : "csv");
        TRY(output_claim(output, name));
    }
    return options->no_report ? TYTO_OK : output_claim(output, "report.html");
}

tyto_status map_saver_claim_case(const struct map_saver *saver, const struct band_plan *plan) {
    const struct output *output = &saver->output;
    const tyto_map_result *result = saver->result;
    int index = result->cases + result->skipped;
    char name[NAME_SIZE];
    if (result->cases == 0 && draws_spectra(result, plan->bands)) {
        TRY(output_claim(output, "spectra.png"));
        if (result->options.difference) {
            TRY(output_claim(output, "difference.png"));
        }
    }
    if (output->context->communicator.size > 1 && index > 0) {
        return TYTO_OK; /* its number depends on the other ranks' cases */
    }
    TRY(claim_charts(output, result, index, plan->width, plan->bands));
    format_into(name, sizeof name, OVERALL_FILE, index);
    if (index < MOST_OVERALL) {
        TRY(output_claim(output, name));
    }
    if (index < MOST_OVERALL && result->surface) {
        format_into(name, sizeof name, MESH_FILE, index);
        TRY(output_claim(output, name));
    }
    for (int i = 0; i < plan->bands && result->bands + i < MOST_PICTURES; i++) {
        format_into(name, sizeof name, PICTURE_FILE, index, plan->band[i].name_hz);
        if (plan->state[i] == TYTO_BAND_MAPPED) {
            TRY(output_claim(output, name));
        }
    }
    for (int i = 0; i < saver->options->listen_count; i++) {
        format_into(name, sizeof name, LISTEN_FILE, index, i + 1);
        TRY(output_claim(output, name));
    }
    format_into(name, sizeof name, MATRIX_FILE, index);
    return result->options.with_matrices ? output_claim(output, name) : TYTO_OK;
}

/* Matrices are inputs in their own right, and sounds belong to their recording, so both stay until
 * new ones are asked for. */
static bool outlasts_run(const void *user, const struct recorded_file *file) {
    const struct map_saver *saver = user;
    if (strncmp(file->name, MATRIX_FILE, strcspn(MATRIX_FILE, "%")) == 0) {
        return !saver->result->options.with_matrices;
    }
    return has_extension(file->name, "wav") && saver->options->listen_count == 0 &&
           same_origin(file->origin, saver->output.origin);
}

tyto_status map_saver_save(struct map_saver *saver) {
    struct output *output = &saver->output;
    const tyto_map_result *result = saver->result;
    const tyto_save_options *options = saver->options;
    struct gallery *gallery = NEW(output->arena, struct gallery, 1);
    if (!gallery || !arena_own(output->arena, release_gallery, gallery)) {
        return NO_MEMORY(output->context);
    }
    gallery->view = saver->view;
    output->origin = result->origin;
    TRY(save_table(output, result, &source_table));
    TRY(output_print(output, "sources.json", print_json, saver));
    TRY(save_table(output, result, &ranking_table));
    if (is_fit(result->method)) {
        TRY(save_table(output, result, &tone_table));
    }
    if (result->options.orders > 0) {
        TRY(save_table(output, result, &order_table));
    }
    TRY(save_maps(output, result));
    TRY(save_matrices(output, result));
    TRY(save_listening(output, result, options));
    TRY(save_charts(output, result, &gallery->figures));
    TRY(save_spectra(output, result, gallery));
    TRY(save_histories(output, result, gallery));
    TRY(save_pictures(output, result, gallery));
    if (!options->no_report) {
        TRY(save_report(saver, gallery));
    }
    TRY(output_commit(output, outlasts_run, saver));
    if (saver->report_has_sound) {
        context_note(output->context,
                     "the report in %s holds a few seconds of the recording's sound; {@no_audio} "
                     "leaves it out",
                     output->folder);
    }
    return TYTO_OK;
}
