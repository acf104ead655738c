#include "output/map/tones.h"

#include "output/map/columns.h"

enum { MOST_IN_TABLE = 12 };

static bool is_among_loudest(const struct case_record *record, const tyto_tone *tone, int most) {
    int louder = 0;
    for (int i = 0; i < record->tones && record->tones > most; i++) {
        const tyto_tone *other = &record->tone[i];
        louder += as_ranked(record, other->level_db, other->level_dba) >
                  as_ranked(record, tone->level_db, tone->level_dba);
    }
    return louder < most;
}

json_t *tones_json(const struct case_record *record, int most) {
    json_t *tones = json_array();
    for (int i = 0; i < record->tones; i++) {
        const tyto_tone *tone = &record->tone[i];
        if (is_among_loudest(record, tone, most)) {
            tones = json_appended(tones, row_json(&tone_table, &(struct map_row){.tone = tone}));
        }
    }
    return tones;
}

void print_tones_table(struct text *text, const struct case_record *record) {
    if (record->tones == 0) {
        return;
    }
    bool has_orders = record->movement.turns;
    text_print(text, " tone (Hz)%s %*slevel (%s) A-weighted  source\n",
               has_orders ? "   order" : "", record->calibrated ? 0 : 2, "",
               case_level_unit(record));
    for (const tyto_tone *tone = record->tone; tone < record->tone + record->tones; tone++) {
        if (!is_among_loudest(record, tone, MOST_IN_TABLE)) {
            continue;
        }
        text_print(text, "%10.1f", tone->frequency_hz);
        if (has_orders) {
            text_print(text, " %7.2f", tone->order);
        }
        text_print(text, " %14.1f %10.1f", tone->level_db, tone->level_dba);
        if (tone->source > 0) {
            text_print(text, " %7d\n", tone->source);
        } else {
            text_print(text, "  %s\n", tone->outside_region ? "outside the region" : "not placed");
        }
    }
    if (record->tones > MOST_IN_TABLE) {
        text_print(text, "%10s and %d fainter ones\n", "", record->tones - MOST_IN_TABLE);
    }
    text_print(text, "\n");
}
