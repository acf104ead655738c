/* The sources of a recording whose cases are intervals or impacts, under numbers that last. */
#ifndef TYTO_RESULT_MAP_HISTORY_H
#define TYTO_RESULT_MAP_HISTORY_H

#include "result/map_result.h"

enum { MAX_KNOWN_SOURCES = 256 };

/* All zero is empty. */
struct known_sources {
    int input_index, count, numbered, cases;
    struct known_source {
        int number, last_case, sightings;
        tyto_point place;
        double error; /* of that */
        bool fixed;
    } source[MAX_KNOWN_SOURCES];
};

/* Gives a ranked case's sources the numbers that they had in its earlier cases, or new ones. */
void follow_sources(struct known_sources *known, struct case_record *record);

/* Then makes 1 the source with most A-weighted energy in each recording. Check the arena. */
void renumber_by_energy(tyto_map_result *result);

/* Whether the next record is a later case of the same recording. */
static inline bool goes_on(const struct case_record *record) {
    return record->is_part && record->next && record->next->input_index == record->input_index;
}

/* The highest number in the cases from `first` to its recording's last. */
int count_sources(const struct case_record *first);

#endif
