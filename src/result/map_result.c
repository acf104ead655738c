#include "result/map_result.h"

#include "base/paged_file.h"

#include <stdlib.h>

enum { CASES_IN_MEMORY = 100 }; /* So many of them take a few megabytes. */

static void limit_memory(const struct case_record *record) {
    if (record->pages && record->index % CASES_IN_MEMORY == 0) {
        paged_file_evict(record->pages);
    }
}

struct case_record *next_case(const struct case_record *record) {
    limit_memory(record);
    return record->next;
}

void append_case(tyto_map_result *result, struct case_record *record) {
    *(result->last ? &result->last->next : &result->first) = record;
    record->pages = result->findings.pages;
    result->last = record;
    record->next = NULL;
    record->index = result->cases + result->skipped;
    result->cases++;
    for (int i = 0; i < record->bands; i++) {
        record->band[i].band.case_index = record->index;
    }
    for (int i = 0; i < record->ranked; i++) {
        record->ranking[i].case_index = record->index;
    }
    for (int i = 0; i < record->echoes; i++) {
        record->echo[i].case_index = record->index;
    }
    for (int i = 0; i < record->tones; i++) {
        record->tone[i].case_index = record->index;
    }
    record->account.case_index = record->index;
    result->bands += record->bands;
    limit_memory(record);
}

void index_findings(tyto_map_result *result) {
    for (const struct case_record *record = result->first; record; record = next_case(record)) {
        result->ranked += record->ranked;
        result->echoes += record->echoes;
        result->tones += record->tones;
        result->accounts++;
    }
    result->band = NEW(&result->arena, const tyto_band *, result->bands);
    result->ranking = NEW(&result->arena, const tyto_ranked_source *, result->ranked);
    result->echo = NEW(&result->arena, const tyto_echo *, result->echoes);
    result->tone = NEW(&result->arena, const tyto_tone *, result->tones);
    result->kept = NEW(&result->arena, const struct case_record *, result->accounts);
    int bands = 0, ranked = 0, echoes = 0, tones = 0, accounts = 0;
    for (const struct case_record *record = result->first; record && !result->arena.failed;
         record = next_case(record)) {
        for (int i = 0; i < record->bands; i++) {
            result->band[bands++] = &record->band[i].band;
        }
        for (int i = 0; i < record->ranked; i++) {
            result->ranking[ranked++] = &record->ranking[i];
        }
        for (int i = 0; i < record->echoes; i++) {
            result->echo[echoes++] = &record->echo[i];
        }
        for (int i = 0; i < record->tones; i++) {
            result->tone[tones++] = &record->tone[i];
        }
        result->kept[accounts++] = record;
    }
}

void destroy_map_result(tyto_map_result *result) {
    if (result) {
        arena_release(&result->passing);
        arena_release(&result->findings);
        arena_release(&result->arena);
        free(result);
    }
}

bool sum_extended_rows(const tyto_band *band, int row, tyto_source *sum) {
    *sum = band->sources[row];
    tyto_point moment = {0}, heading = {0};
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
        heading =
            point_plus(heading, point_scaled(direction_of(other->azimuth_deg, other->elevation_deg),
                                             other->power));
    }
    if (sum->extended) {
        sum->position = point_scaled(moment, 1 / power);
        sum->azimuth_deg = azimuth_deg(heading);
        sum->elevation_deg = elevation_deg(heading);
        sum->uncertainty = (tyto_point){NAN, NAN, NAN};
        sum->level_db += 10 * log10(power / sum->power);
        sum->power = power;
    }
    return true;
}

void drop_passing_maps(tyto_map_result *result) {
    for (int i = 0; i < result->last->bands && !result->last->keeps_maps; i++) {
        result->last->band[i].das = NULL;
        if (!result->last->keeps_arrays) {
            result->last->band[i].map = NULL;
        }
    }
    arena_release(&result->passing);
}
