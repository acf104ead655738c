#include "input/array_setup.h"
#include "input/bounds.h"
#include "io/acoupipe.h"
#include "io/file.h"
#include "io/h5_setup.h"
#include "io/table.h"
#include "run/score/score.h"

#include <stdlib.h>

/* A row belongs to a case's frequency within this share, as tables round it. */
#define FREQUENCY_TOLERANCE 1e-3
enum { LARGEST_CSV = 1 << 30 };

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
        rows->row[r] =
            (struct row){.case_index = (int)value[0],
                         .frequency = value[1],
                         .source = {.position = {value[2], value[3], 0}, .power = value[4]}};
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

tyto_status score_mapping(tyto_context *context, struct arena *arena,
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
