#include "result/map_history.h"

#include <stdlib.h>

/* A source is the same within this many beams of the highest band, beside both places' errors. */
#define SAME_SOURCE_BEAMS 0.7
/* A new sighting leaves this share of a source's old place. */
#define PLACE_MEMORY 0.5
/* A new source counts as this share of the reach farther, so that a passing double takes over
 * none. */
#define NEWCOMER_COST 0.5
enum { SETTLED_SIGHTINGS = 10 };
/* This many sources of a case are followed, and the fainter ones get new numbers. */
enum { MOST_FOLLOWED = 64 };

static void renumber(int *own, const int *number, int highest) {
    if (*own > 0) {
        *own = *own <= highest ? number[*own] : number[0] + *own;
    }
}

/* The old numbers run from 1 to `highest`. */
static void apply_numbers(struct case_record *record, const int *number, int highest) {
    for (const struct band_record *band = record->band; band < record->band + record->bands;
         band++) {
        for (int i = 0; i < band->band.source_count; i++) {
            renumber(&band->rows[i].source, number, highest);
        }
    }
    for (int i = 0; i < record->ranked; i++) {
        renumber(&record->ranking[i].overall.source, number, highest);
    }
    for (int i = 0; i < record->echoes; i++) {
        renumber(&record->echo[i].source, number, highest);
    }
    for (int i = 0; i < record->tones; i++) {
        renumber(&record->tone[i].source, number, highest);
    }
}

static struct known_source sighting_of(const struct case_record *record,
                                       const tyto_source *source) {
    double radius = record->grid.z - record->grid.centre.z,
           error = fmax(source->uncertainty.x, source->uncertainty.y);
    return (struct known_source){
        .place =
            is_directions_only(record)
                ? point_scaled(direction_of(source->azimuth_deg, source->elevation_deg), radius)
                : (tyto_point){source->region_x, source->region_y, 0},
        .error = isfinite(error) ? error : 0,
        .fixed = source->fixed};
}

static double reach_of(const struct case_record *record) {
    double highest = 0;
    for (int i = 0; i < record->bands; i++) {
        const tyto_band *band = &record->band[i].band;
        if (band->source_count > 0) {
            highest = band->frequency_hz;
        }
    }
    return SAME_SOURCE_BEAMS * beam_width(&record->field, record->grid.z, highest);
}

/* The nearest pairs come first. */
static void match_sightings(struct known_sources *known, const struct known_source *seen, int count,
                            double reach, int *number) {
    for (;;) {
        double least = INFINITY;
        struct known_source *nearest = NULL;
        int chosen = 0;
        for (struct known_source *old = known->source; old < known->source + known->count; old++) {
            for (int i = 0; i < count && old->last_case < known->cases; i++) {
                double apart = point_distance(old->place, seen[i].place) /
                               (reach + fmin(old->error + seen[i].error, 2 * reach));
                double cost = apart + NEWCOMER_COST / (old->sightings + 1);
                if (number[i + 1] == 0 && old->fixed == seen[i].fixed && apart < 1 &&
                    cost < least) {
                    least = cost;
                    nearest = old;
                    chosen = i;
                }
            }
        }
        if (!nearest) {
            return;
        }
        number[chosen + 1] = nearest->number;
        nearest->last_case = known->cases;
        nearest->sightings += nearest->sightings < SETTLED_SIGHTINGS;
        nearest->error = seen[chosen].error;
        nearest->place = point_plus(point_scaled(nearest->place, PLACE_MEMORY),
                                    point_scaled(seen[chosen].place, 1 - PLACE_MEMORY));
    }
}

/* In place of the one that has been silent longest, if there is no room. */
static int admit(struct known_sources *known, struct known_source sighting) {
    int place = known->count < MAX_KNOWN_SOURCES ? known->count++ : 0;
    for (int i = 0; i < MAX_KNOWN_SOURCES && known->count == MAX_KNOWN_SOURCES; i++) {
        if (known->source[i].last_case < known->source[place].last_case) {
            place = i;
        }
    }
    sighting.number = ++known->numbered;
    sighting.last_case = known->cases;
    known->source[place] = sighting;
    return sighting.number;
}

void follow_sources(struct known_sources *known, struct case_record *record) {
    if (!record->is_part || record->ranked == 0) {
        return;
    }
    if (known->input_index != record->input_index) {
        *known = (struct known_sources){.input_index = record->input_index};
    }
    known->cases++;
    struct known_source seen[MOST_FOLLOWED];
    int count = min_int(record->ranked, MOST_FOLLOWED), number[MOST_FOLLOWED + 1] = {0};
    for (int i = 0; i < count; i++) {
        seen[i] = sighting_of(record, &record->ranking[i].overall);
    }
    match_sightings(known, seen, count, reach_of(record), number);
    for (int i = 0; i < count; i++) {
        if (number[i + 1] <= 0) {
            number[i + 1] = admit(known, seen[i]);
        }
    }
    number[0] = known->numbered - count;
    known->numbered += record->ranked - count;
    apply_numbers(record, number, count);
}

int count_sources(const struct case_record *first) {
    int highest = 0;
    for (const struct case_record *record = first; record;
         record = goes_on(record) ? next_case(record) : NULL) {
        for (int i = 0; i < record->ranked; i++) {
            highest = max_int(highest, record->ranking[i].overall.source);
        }
    }
    return highest;
}

struct total {
    int number;
    double energy;
};

static int by_falling_energy(const void *first, const void *second) {
    const struct total *a = first, *b = second;
    return a->energy != b->energy ? (a->energy < b->energy) - (a->energy > b->energy)
                                  : a->number - b->number;
}

static void renumber_recording(struct arena *arena, struct case_record *first) {
    int highest = count_sources(first), *number = NEW(arena, int, highest + 1);
    struct total *totals = NEW(arena, struct total, highest);
    if (arena->failed || highest == 0) {
        return;
    }
    for (int i = 0; i < highest; i++) {
        totals[i].number = i + 1;
    }
    for (const struct case_record *record = first; record;
         record = goes_on(record) ? next_case(record) : NULL) {
        for (const tyto_ranked_source *ranked = record->ranking;
             ranked < record->ranking + record->ranked; ranked++) {
            totals[ranked->overall.source - 1].energy +=
                pow(10, as_ranked(record, ranked->exposure_db, ranked->exposure_dba) / 10);
        }
    }
    qsort(totals, highest, sizeof *totals, by_falling_energy);
    for (int i = 0; i < highest; i++) {
        number[totals[i].number] = i + 1;
    }
    for (struct case_record *record = first; record;
         record = goes_on(record) ? next_case(record) : NULL) {
        apply_numbers(record, number, highest);
    }
}

void renumber_by_energy(tyto_map_result *result) {
    bool begins = true;
    for (struct case_record *record = result->first; record; record = next_case(record)) {
        if (begins && record->is_part) {
            renumber_recording(&result->arena, record);
        }
        begins = !goes_on(record);
    }
}
