#include "output/map/rows.h"

#include <string.h>

/* Rows go into the text as CSV or, if there is none, into the array. */
struct sink {
    const tyto_map_result *result;
    const struct column_table *table;
    const struct column_order *order; /* It is NULL for rows as the result's JSON has them. */
    struct text *text;
    json_t *array;
};

static void add_row(struct sink *sink, struct map_row row) {
    if (sink->text) {
        print_csv_row(sink->text, sink->order, &row);
    } else {
        sink->array = json_appended(sink->array, sink->order ? whole_row_json(sink->order, &row)
                                                             : row_json(sink->table, &row));
    }
}

static void add_sources(struct sink *sink, const struct case_record *record) {
    for (int b = 0; b < record->bands; b++) {
        const tyto_band *band = &record->band[b].band;
        for (int i = 0; i < band->source_count; i++) {
            add_row(sink, (struct map_row){record, .band = band, .source = &band->sources[i]});
        }
    }
}

static void add_ranking(struct sink *sink, const struct case_record *record) {
    for (int i = 0; i < record->ranked; i++) {
        const tyto_ranked_source *ranked = &record->ranking[i];
        add_row(sink, (struct map_row){record, .source = &ranked->overall, .ranked = ranked});
    }
}

static void add_echoes(struct sink *sink, const struct case_record *record) {
    for (int i = 0; i < record->echoes; i++) {
        add_row(sink, (struct map_row){record, .echo = &record->echo[i]});
    }
}

static void add_tones(struct sink *sink, const struct case_record *record) {
    for (int i = 0; i < record->tones; i++) {
        add_row(sink, (struct map_row){record, .tone = &record->tone[i]});
    }
}

static void add_account(struct sink *sink, const struct case_record *record) {
    add_row(sink, (struct map_row){.record = record});
}

/* Each spectrum has its bands, and then their sum. */
static void add_spectra(struct sink *sink, const struct case_record *record) {
    for (int spectrum = 0; spectrum < count_spectra(sink->result); spectrum++) {
        for (int b = 0; b <= record->bands; b++) {
            const tyto_band *band = b < record->bands ? &record->band[b].band : NULL;
            struct summed_level sum = sum_level(sink->result, record, spectrum, band ? b : -1);
            add_row(sink, (struct map_row){record, .band = band, .sum = &sum,
                                           .region = spectrum_name(sink->result, spectrum)});
        }
    }
}

static void add_orders(struct sink *sink, const struct case_record *record) {
    for (int i = 0; i < count_order_levels(&record->run_up); i++) {
        add_row(sink, (struct map_row){record, .order = &record->run_up.level[i]});
    }
}

static const struct {
    const struct column_table *table;
    void (*add_case)(struct sink *sink, const struct case_record *record);
} tables[] = {
    {&source_table, add_sources}, {&ranking_table, add_ranking}, {&echo_table, add_echoes},
    {&tone_table, add_tones},     {&account_table, add_account}, {&spectrum_table, add_spectra},
    {&order_table, add_orders},
};

const struct column_table *find_map_table(const char *name) {
    for (int i = 0; i < COUNT_OF(tables); i++) {
        if (strcmp(tables[i].table->name, name) == 0) {
            return tables[i].table;
        }
    }
    return NULL;
}

static void add_case(struct sink *sink, const struct case_record *record) {
    for (int i = 0; i < COUNT_OF(tables); i++) {
        if (tables[i].table == sink->table) {
            tables[i].add_case(sink, record);
        }
    }
}

static void add_cases(struct sink *sink) {
    for (const struct case_record *record = sink->result->first; record;
         record = next_case(record)) {
        add_case(sink, record);
    }
}

void print_rows_csv(struct text *text, const tyto_map_result *result,
                    const struct column_table *table) {
    struct column_order order = order_columns(table);
    print_csv_header(text, &order);
    add_cases(&(struct sink){result, table, &order, .text = text});
}

json_t *whole_rows_json(const tyto_map_result *result, const struct column_table *table) {
    struct column_order order = order_columns(table);
    struct sink sink = {result, table, &order, .array = json_array()};
    add_cases(&sink);
    return sink.array;
}

json_t *case_rows_json(const tyto_map_result *result, const struct case_record *record,
                       const struct column_table *table) {
    struct sink sink = {result, table, .array = json_array()};
    add_case(&sink, record);
    return sink.array;
}
