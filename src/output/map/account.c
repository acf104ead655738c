#include "output/map/account.h"

#include <stddef.h>

enum { WORDS_SIZE = 96 };

static const struct part {
    const char *name, *words;
    size_t offset;
} parts[] = {
    {"listed", "the listed sources", offsetof(tyto_account, listed)},
    {"room", "echoes and reverberation", offsetof(tyto_account, room)},
    {"outside_region", "sources outside the region", offsetof(tyto_account, outside_region)},
    {"outside_bands", "sound outside the bands", offsetof(tyto_account, outside_bands)},
    {"noise", "the microphones' own noise", offsetof(tyto_account, noise)},
    {"unexplained", "unexplained", offsetof(tyto_account, unexplained)},
};

static double share_of(const struct case_record *record, const struct part *part) {
    return *(const double *)((const char *)&record->account + part->offset);
}

static void name_part(const struct case_record *record, const struct part *part,
                      char words[WORDS_SIZE]) {
    double hertz = record->account.outside_bands_hz;
    if (part->offset == offsetof(tyto_account, outside_bands) && !isnan(hertz)) {
        format_into(words, WORDS_SIZE, "%s, strongest at %g Hz", part->words, hertz);
    } else {
        format_into(words, WORDS_SIZE, "%s", part->words);
    }
}

json_t *account_view_json(const struct case_record *record) {
    json_t *known = json_array();
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
        double share = share_of(record, part);
        if (!isnan(share)) {
            char words[WORDS_SIZE];
            name_part(record, part, words);
            known = json_appended(known, json_pack("{ss ss sf}", "name", part->name, "words", words,
                                                   "share", round(1e4 * share) / 1e4));
        }
    }
    return json_pack("{so so so}", "level_dba", json_finite(record->account.level_dba), "floor_dba",
                     json_finite(record->account.floor_dba), "parts", known);
}

void print_account_table(struct text *text, const struct case_record *first,
                         const struct case_record *last) {
    double time = 0, energy = 0, of_part[COUNT_OF(parts)] = {0}, floor_dba = NAN;
    const struct case_record *loudest = first;
    for (const struct case_record *record = first; record != last->next;
         record = next_case(record)) {
        double seconds = record->seconds > 0 ? record->seconds : 1;
        double own = seconds * pow(10, record->account.level_dba / 10);
        time += seconds;
        energy += own;
        for (int i = 0; i < COUNT_OF(parts); i++) {
            of_part[i] += own * share_of(record, &parts[i]);
        }
        if (record->account.level_dba > loudest->account.level_dba) {
            loudest = record;
        }
        floor_dba = fmax(floor_dba, record->account.floor_dba);
    }
    if (!(energy > 0)) {
        return;
    }
    text_print(text, "The microphones hear %.1f %s, A-weighted%s\n", 10 * log10(energy / time),
               case_level_unit(first),
               isnan(first->account.outside_bands) ? ", in these bands" : "");
    for (int i = 0; i < COUNT_OF(parts); i++) {
        if (round(100 * of_part[i] / energy) > 0) {
            char words[WORDS_SIZE];
            name_part(loudest, &parts[i], words);
            text_print(text, "%7.0f %%  %s\n", 100 * of_part[i] / energy, words);
        }
    }
    if (isfinite(floor_dba)) {
        text_print(text, "A source below %.1f %s, A-weighted, could have been missed.\n", floor_dba,
                   case_level_unit(first));
    }
}
