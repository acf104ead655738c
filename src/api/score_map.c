#include "api/arguments.h"
#include "api/array_setup.h"
#include "io/acoupipe.h"
#include "io/file.h"
#include "io/h5_setup.h"
#include "io/json.h"
#include "io/table.h"
#include "output/digest.h"
#include "output/output.h"
#include "report/score_picture.h"
#include "tyto/score.h"

#include <stdlib.h>

#define FREQUENCY_TOLERANCE 1e-3
enum { MAX_SCORED_FREQUENCIES = 1024, LARGEST_CSV = 1 << 30 };

struct tyto_map_score {
    struct arena arena;
    const char *inputs[3];
    double aperture;
    int count;
    struct score_tally tally[MAX_SCORED_FREQUENCIES];
};

struct row {
    int case_index;
    double frequency;
    tyto_source source;
};

struct row_list {
    int count;
    struct row *row; /* by case */
};

static int by_case(const void *first, const void *second) {
    const struct row *a = first, *b = second;
    return (a->case_index > b->case_index) - (a->case_index < b->case_index);
}

static tyto_status read_rows(tyto_context *context, struct arena *arena, const char *path,
                             int cases, struct row_list *rows) {
    static const char *const wanted[] = {"case", "frequency", "x", "y", "power"};
    const char *text = NULL;
    struct number_table table;
    TRY(read_text(context, arena, path, LARGEST_CSV, &text));
    TRY(parse_number_table(context, arena, path, text, &table));
    int column[COUNT_OF(wanted)];
    for (int i = 0; i < COUNT_OF(wanted); i++) {
        column[i] = table_find(&table, wanted[i]);
        if (table.rows > 0 ? column[i] < 0 : !heading_has_word(text, wanted[i])) {
            return BAD_INPUT(
                context, "%s has no column \"%s\": it needs case, frequency_hz, x_m, y_m and power",
                path, wanted[i]);
        }
    }
    *rows = (struct row_list){table.rows, NEW(arena, struct row, table.rows)};
    if (!rows->row) {
        return NO_MEMORY(context);
    }
    for (int r = 0; r < table.rows; r++) {
        double value[COUNT_OF(wanted)];
        for (int i = 0; i < COUNT_OF(wanted); i++) {
            value[i] = table_value(&table, r, column[i]);
        }
        if (!(value[0] >= 0 && value[0] < cases && value[0] == round(value[0]) && value[4] > 0)) {
            return BAD_INPUT(context,
                             "%s: row %d has case %g and power %g, but cases run from 0 to %d and "
                             "a power is positive",
                             path, r + 1, value[0], value[4], cases - 1);
        }
        rows->row[r] = (struct row){
            (int)value[0], value[1], {.position = {value[2], value[3], 0}, .power = value[4]}};
    }
    qsort(rows->row, rows->count, sizeof *rows->row, by_case);
    return TYTO_OK;
}

static bool same_frequency(double a, double b) {
    return fabs(a - b) <= FREQUENCY_TOLERANCE * a;
}

static struct score_tally *tally_at(tyto_map_score *score, double frequency) {
    for (int i = 0; i < score->count; i++) {
        if (same_frequency(score->tally[i].frequency, frequency)) {
            return &score->tally[i];
        }
    }
    if (score->count == MAX_SCORED_FREQUENCIES) {
        return NULL;
    }
    score->tally[score->count].frequency = frequency;
    return &score->tally[score->count++];
}

static tyto_status score_case(tyto_map_score *score, struct arena *arena,
                              const struct dataset *dataset, int index,
                              const struct row_list *rows) {
    tyto_context *context = dataset->file->context;
    struct labelled_case labelled;
    TRY(dataset_read_truth(dataset, arena, index, MAX_TRUE_SOURCES, &labelled));
    tyto_source wanted[MAX_TRUE_SOURCES], *listed = NEW(arena, tyto_source, rows->count);
    if (!listed) {
        return NO_MEMORY(context);
    }
    int used = 0;
    for (int bin = 0; bin < labelled.bins; bin++) {
        struct score_tally *tally = tally_at(score, labelled.frequency[bin]);
        if (!tally) {
            return BAD_INPUT(context, "%s has more than %d frequencies", dataset->file->path,
                             MAX_SCORED_FREQUENCIES);
        }
        struct source_list truth = {labelled.sources, wanted}, found = {0, listed};
        for (int j = 0; j < truth.count; j++) {
            wanted[j] = (tyto_source){.position = labelled.position[j],
                                      .power = labelled.strength[bin * truth.count + j]};
        }
        for (int i = 0; i < rows->count; i++) {
            if (same_frequency(labelled.frequency[bin], rows->row[i].frequency)) {
                listed[found.count++] = rows->row[i].source;
            }
        }
        used += found.count;
        sort_strongest_first(&found);
        tally_case(tally, &truth, &found, score->aperture);
    }
    if (used < rows->count) {
        return BAD_INPUT(context, "%s lists sources of case %d at a frequency that %s lacks",
                         score->inputs[1], index, dataset->file->path);
    }
    return TYTO_OK;
}

static tyto_status score_all(tyto_context *context, struct arena *arena,
                             const tyto_array_options *options, tyto_map_score *score) {
    const char *truth = score->inputs[0];
    struct h5_file *file = NULL;
    struct stated_setup stated = {0};
    struct geometry named, array;
    struct dataset dataset;
    struct row_list rows;
    TRY(load_named_array(context, arena, options, &named));
    TRY(check_readable(context, truth, NULL));
    TRY(h5_open(context, arena, truth, &file));
    TRY(read_setup(file, arena, &stated));
    TRY(choose_array(context, arena, options, &named, truth, &stated.array, &array));
    TRY(dataset_list(file, arena, &dataset));
    TRY(read_rows(context, arena, score->inputs[1], dataset.cases, &rows));
    score->aperture = geometry_aperture(&array);
    for (int index = 0, next = 0; index < dataset.cases; index++) {
        TRY(context_progress(context, "scoring", (double)index / dataset.cases));
        struct row_list own = {0, rows.row + next};
        for (; next < rows.count && rows.row[next].case_index == index; next++) {
            own.count++;
        }
        struct arena scratch = {0};
        tyto_status status = score_case(score, &scratch, &dataset, index, &own);
        arena_release(&scratch);
        TRY(status);
    }
    return TYTO_OK;
}

tyto_status tyto_score_map(tyto_context *context, const char *truth, const char *sources,
                           const tyto_array_options *array, tyto_map_score **score) {
    context_begin(context);
    *score = calloc(1, sizeof **score);
    if (!*score) {
        return NO_MEMORY(context);
    }
    const char *inputs[] = {truth, sources, array->name ? array->name : ""};
    for (int i = 0; i < COUNT_OF(inputs); i++) {
        (*score)->inputs[i] = arena_format(&(*score)->arena, "%s", inputs[i]);
    }
    struct arena arena = {0};
    tyto_status status =
        (*score)->arena.failed ? NO_MEMORY(context) : score_all(context, &arena, array, *score);
    arena_release(&arena);
    if (status != TYTO_OK) {
        tyto_map_score_destroy(*score);
        *score = NULL;
    }
    return status;
}

void tyto_map_score_destroy(tyto_map_score *score) {
    if (score) {
        arena_release(&score->arena);
        free(score);
    }
}

struct figures {
    double loss, within_1db, missed, count_right;
};

static struct figures figures_of(const struct score_tally *tally) {
    double cases = (double)tally->cases, sources = (double)tally->specific.total;
    return (struct figures){tally->loss / cases, (double)tally->within_1db / sources,
                            (double)tally->specific.infinite / sources,
                            (double)tally->right_counts / cases};
}

static json_t *histogram_json(const struct level_histogram *histogram) {
    json_t *counts = json_array();
    for (int i = 0; i < HISTOGRAM_BINS; i++) {
        counts = json_appended(counts, json_integer(histogram->count[i]));
    }
    return json_pack("{sisosI}", "first_bin_db", -HISTOGRAM_REACH_DB, "counts", counts, "infinite",
                     (json_int_t)histogram->infinite);
}

static void print_json(struct text *text, const tyto_map_score *score) {
    json_t *bands = json_array();
    for (const struct score_tally *tally = score->tally; tally < score->tally + score->count;
         tally++) {
        struct figures f = figures_of(tally);
        bands = json_appended(
            bands, json_pack("{sfsIsfsfsfsfsoso}", "frequency_hz", tally->frequency, "cases",
                             (json_int_t)tally->cases, "loss", f.loss, "within_1db", f.within_1db,
                             "missed", f.missed, "count_right", f.count_right,
                             "specific_level_error", histogram_json(&tally->specific),
                             "inverse_level_error", histogram_json(&tally->inverse)));
    }
    json_print(text, json_pack("{sfso}", "aperture_m", score->aperture, "bands", bands));
}

static void print_rows(struct text *text, const tyto_map_score *score, bool as_csv) {
    text_print(text, as_csv
                         ? "frequency_hz,cases,loss,within_1db,missed,count_right\n"
                         : "frequency (Hz)    cases     loss  within 1 dB   missed  count right\n");
    for (const struct score_tally *tally = score->tally; tally < score->tally + score->count;
         tally++) {
        struct figures f = figures_of(tally);
        text_print(text,
                   as_csv ? "%.10g,%ld,%.6f,%.6f,%.6f,%.6f\n"
                          : "%14.6g %8ld %8.3f %12.3f %8.3f %12.3f\n",
                   tally->frequency, tally->cases, f.loss, f.within_1db, f.missed, f.count_right);
    }
}

tyto_status tyto_map_score_text(tyto_context *context, const tyto_map_score *score,
                                tyto_format format, char **text) {
    context_begin(context);
    *text = NULL;
    struct text built = {0};
    if (format == TYTO_FORMAT_JSON) {
        print_json(&built, score);
    } else {
        print_rows(&built, score, format == TYTO_FORMAT_CSV);
    }
    return hand_over_text(context, &built, text);
}

static tyto_status save_score(struct output *output, const tyto_map_score *score) {
    struct text text = {0};
    TRY(output_open(output));
    print_json(&text, score);
    TRY(output_write_text(output, "score.json", &text));
    draw_score_picture(score->tally, score->count, &text);
    TRY(output_write_text(output, "level-errors.png", &text));
    return output_commit(output, NULL, NULL);
}

tyto_status tyto_map_score_save(tyto_context *context, const tyto_map_score *score,
                                const char *folder) {
    context_begin(context);
    struct arena arena = {0};
    struct output output = {.context = context,
                            .arena = &arena,
                            .folder = folder,
                            .kind = "score",
                            .inputs = score->inputs,
                            .input_count = COUNT_OF(score->inputs),
                            .origin = digest_input(0, &(tyto_input){.path = score->inputs[1]})};
    tyto_status status = save_score(&output, score);
    arena_release(&arena);
    return status;
}
