#include "output/map/history.h"

#include "base/vector.h"
#include "io/cells.h"
#include "io/folder.h"
#include "output/plot/history_picture.h"
#include "result/map_history.h"

enum { MOST_COLUMNS = 100 };

static const struct case_record *next_part(const struct case_record *record) {
    return goes_on(record) ? next_case(record) : NULL;
}

static const tyto_ranked_source *find_source(const struct case_record *record, int number) {
    for (int i = 0; i < record->ranked; i++) {
        if (record->ranking[i].overall.source == number) {
            return &record->ranking[i];
        }
    }
    return NULL;
}

void print_history_csv(struct text *text, const struct case_record *first) {
    int sources = min_int(count_sources(first), MOST_COLUMNS);
    text_print(text, "case,start_s,duration_s,level_unit");
    for (int number = 1; number <= sources; number++) {
        text_print(text, ",source_%d_db,source_%d_dba", number, number);
    }
    for (const struct case_record *record = first; record; record = next_part(record)) {
        text_print(text, "\n%d", record->index);
        print_number_cells(text, (double[]){record->start, record->seconds}, 2);
        text_print(text, ",%s", case_level_unit(record));
        for (int number = 1; number <= sources; number++) {
            const tyto_ranked_source *ranked = find_source(record, number);
            print_number_cells(text,
                               (double[]){ranked ? ranked->overall.level_db : NAN,
                                          ranked ? ranked->level_dba : NAN},
                               2);
        }
    }
    text_print(text, "\n");
}

void draw_history(const struct case_record *first, struct text *png) {
    struct vector marks = {0};
    char label[64];
    format_into(label, sizeof label, "%s %s, %s",
                first->ranks_unweighted ? "Unweighted" : "A-weighted",
                first->is_impact ? "exposure" : "level", case_level_unit(first));
    for (const struct case_record *record = first; record; record = next_part(record)) {
        for (const tyto_ranked_source *r = record->ranking; r < record->ranking + record->ranked;
             r++) {
            struct level_mark mark = {
                .source = r->overall.source,
                .start_s = r->start_s,
                .end_s = r->start_s + r->duration_s,
                .level_db = record->is_impact
                                ? as_ranked(first, r->exposure_db, r->exposure_dba)
                                : as_ranked(first, r->overall.level_db, r->level_dba)};
            vector_append(&marks, &mark, sizeof mark);
        }
    }
    png->failed |= marks.failed;
    draw_history_picture(
        &(struct history_picture){.title = file_name(first->input),
                                  .label = label,
                                  .sonogram = first->sonogram,
                                  .low_hz = first->band[0].band.low_hz,
                                  .high_hz = first->band[first->bands - 1].band.high_hz,
                                  .as_impacts = first->is_impact,
                                  .marks = marks.count,
                                  .mark = marks.items},
        png);
    vector_release(&marks);
}
