#include "result/map_ranking.h"
#include "array/air.h"
#include "dsp/bands.h"
#include "result/map_sums.h"

#include <stdlib.h>

/* Within this many beams, the rows of other methods than the fit are one source. */
#define LINKING_BEAMS 0.5
#define ON_AXIS_BEAMS 0.5 /* A row this near the axis may stand for a common signal. */
/* At sea level, air's density times the squared speed of sound is this many pascals. */
#define AIR_STIFFNESS_PA 141855.0
/* A medium is taken for air from this speed of sound on, in m/s. */
#define SLOWEST_AIR 300.0
/* A medium is taken for air up to this speed of sound, in m/s. */
#define FASTEST_AIR 400.0
/* Sound power levels refer to this many watts, after ISO 1683. */
#define WATTS_AT_0_DB 1e-12

struct row {
    tyto_source *source;
    double frequency, weighting, watts;
    double loudness; /* its power, weighted as the case is ranked */
};

/* What the rows of one number add up to. */
struct tally {
    int number;
    const tyto_source *strongest;
    double power, direct_power, weighted, loudness, watts, weighted_watts;
    double weighted_uncertainty; /* the sum of the rows' loudnesses times their half-widths */
    tyto_point moment;
};

/* The nearest that the search has found; all zero if there is none. */
static struct moving_point nearest_point(const struct case_record *record, tyto_point seen) {
    const struct movement *movement = &record->movement;
    double least = INFINITY;
    struct moving_point nearest = {0};
    for (int j = 0; j < movement->points; j++) {
        double distance =
            point_distance(seen, grid_place(&record->grid, movement->point[j].position));
        if (distance < least) {
            nearest = movement->point[j];
            least = distance;
        }
    }
    return nearest;
}

static void set_direction(const struct case_record *record, bool free_range, tyto_source *source) {
    tyto_point line = point_minus(source->position, record->grid.centre);
    source->azimuth_deg = azimuth_deg(line);
    source->elevation_deg = elevation_deg(line);
    /* Without a given plane, a user can only mean true coordinates. */
    tyto_point seen = free_range || record->grid.surface
                          ? source->position
                          : grid_place(&record->grid, source->position);
    struct moving_point point = nearest_point(record, seen);
    source->fixed = point.fixed;
    /* The fit hears a moving point where the search has put it, and so not that search's error. */
    source->uncertainty.x = hypot(source->uncertainty.x, 1.96 * sqrt(point.variance_x));
    source->uncertainty.y = hypot(source->uncertainty.y, 1.96 * sqrt(point.variance_y));
    if (record->movement.moves && !source->fixed) {
        seen = pose_place(&record->movement.to_body, seen);
    }
    source->region_x = seen.x;
    source->region_y = seen.y;
}

static void drop_ranges(struct case_record *record) {
    const tyto_point none = {NAN, NAN, NAN};
    for (const struct band_record *band = record->band; band < record->band + record->bands;
         band++) {
        for (int i = 0; i < band->band.source_count; i++) {
            band->rows[i].position = none;
            band->rows[i].uncertainty = band->rows[i].ends[0] = band->rows[i].ends[1] = none;
        }
    }
    for (int i = 0; i < record->ranked; i++) {
        tyto_ranked_source *ranked = &record->ranking[i];
        ranked->overall.position = ranked->overall.uncertainty = none;
        ranked->overall.ends[0] = ranked->overall.ends[1] = none;
        ranked->level_per_metre_db = ranked->level_per_metre_dba = NAN;
    }
    for (int i = 0; i < record->echoes; i++) {
        record->echo[i].position = none;
    }
}

static double watts_of(const struct case_record *record, const tyto_source *source,
                       double frequency) {
    const struct sound_field *field = &record->field;
    if (!record->calibrated || is_directions_only(record) || isinf(source->uncertainty.z) ||
        field->speed < SLOWEST_AIR || field->speed > FASTEST_AIR) {
        return NAN;
    }
    double direct = isnan(source->direct_power) ? source->power : source->direct_power;
    double way = path_length(field, source->position, field->reference);
    double absorbed = pow(10, air_absorption_db(frequency, field->speed) * way / 10);
    return 4 * PI * square(reference_spreading(field, source->position)) * direct * absorbed *
           field->speed / AIR_STIFFNESS_PA;
}

static int by_row_loudness(const void *first, const void *second) {
    const struct row *a = first, *b = second;
    return (a->loudness < b->loudness) - (a->loudness > b->loudness);
}

/* The methods that map each band alone give no numbers. Loudest first, each of their rows joins the
 * nearest source within half a beam, or starts one. */
static void link_rows(const struct case_record *record, const struct row *rows, int count,
                      tyto_point *places) {
    double beam_hz = beam_width(&record->field, record->grid.z, 1);
    for (int i = 0, sources = 0; i < count; i++) {
        tyto_source *source = rows[i].source;
        double least = LINKING_BEAMS * beam_hz / rows[i].frequency;
        int nearest = sources;
        for (int j = 0; j < sources; j++) {
            double distance = point_distance(places[j], source->position);
            if (distance < least) {
                nearest = j;
            }
            least = fmin(least, distance);
        }
        if (nearest == sources) {
            places[sources++] = source->position;
        }
        source->source = nearest + 1;
        source->group = nearest + 1;
    }
}

static void add_row(const struct row *row, struct tally *tally) {
    const tyto_source *source = row->source;
    tally->number = source->source;
    if (!tally->strongest) {
        tally->strongest = source;
    }
    tally->power += source->power;
    tally->direct_power += source->direct_power;
    tally->weighted += source->power * row->weighting;
    tally->loudness += row->loudness;
    tally->weighted_uncertainty += row->loudness * source->level_uncertainty_db;
    tally->watts += row->watts;
    tally->weighted_watts += row->watts * row->weighting;
    tally->moment = point_plus(tally->moment, point_scaled(source->position, row->loudness));
}

static int by_loudness(const void *first, const void *second) {
    const struct tally *a = first, *b = second;
    return a->loudness != b->loudness ? (a->loudness < b->loudness) - (a->loudness > b->loudness)
                                      : a->number - b->number;
}

/* The bands' errors are taken to go together, so their half-widths are averaged by power. */
static double overall_uncertainty_db(const struct tally *tally) {
    return tally->weighted_uncertainty / tally->loudness;
}

static double loudest_band_hz(const struct case_record *record, int number) {
    double hertz = NAN, most = 0;
    for (int b = 0; b < record->bands; b++) {
        const tyto_band *band = &record->band[b].band;
        double loudness = 0;
        for (const tyto_source *s = band->sources; s < band->sources + band->source_count; s++) {
            if (s->source == number) {
                loudness += s->power * as_ranked(record, 1, pow(10, s->a_weighting_db / 10));
            }
        }
        if (loudness > most) {
            most = loudness;
            hertz = band->frequency_hz;
        }
    }
    return hertz;
}

static tyto_ranked_source summarise(const tyto_map_result *result, const struct case_record *record,
                                    const struct tally *tally, double total) {
    double unit = case_unit_power(record);
    tyto_source overall = *tally->strongest;
    if (overall.extended || !is_fit(result->method)) {
        overall.position = point_scaled(tally->moment, 1 / tally->loudness);
        if (record->grid.surface && !record->grid.surface->mesh.is_cloud) {
            overall.position = surface_nearest(record->grid.surface, overall.position).position;
        }
        overall.uncertainty = (tyto_point){NAN, NAN, NAN};
        set_direction(record, result->options.find_distance, &overall);
    }
    overall.power = tally->power;
    overall.direct_power = tally->direct_power;
    overall.level_db = 10 * log10(tally->power / unit);
    overall.a_weighting_db = 10 * log10(tally->weighted / tally->power);
    overall.level_uncertainty_db = overall_uncertainty_db(tally);
    overall.sound_power_db = 10 * log10(tally->watts / WATTS_AT_0_DB);
    double lasting_db = record->seconds > 0 ? 10 * log10(record->seconds) : NAN;
    double length_db = 10 * log10(point_distance(overall.ends[0], overall.ends[1]));
    double way_s = is_directions_only(record)
                       ? 0
                       : path_length(&record->field, overall.position, record->field.reference) /
                             record->field.speed;
    return (tyto_ranked_source){
        .case_index = record->index,
        .start_s = record->start,
        .duration_s = record->seconds > 0 ? record->seconds : NAN,
        .time_s = record->is_impact ? record->start - way_s : NAN,
        .exposure_db = overall.level_db + lasting_db,
        .exposure_dba = 10 * log10(tally->weighted / unit) + lasting_db,
        .overall = overall,
        .level_dba = 10 * log10(tally->weighted / unit),
        .sound_power_dba = 10 * log10(tally->weighted_watts / WATTS_AT_0_DB),
        .loudest_band_hz = loudest_band_hz(record, overall.source),
        .share = tally->loudness / total,
        .level_per_metre_db = overall.level_db - length_db,
        .level_per_metre_dba = 10 * log10(tally->weighted / unit) - length_db};
}

static int by_source_and_level(const void *first, const void *second) {
    const tyto_echo *a = first, *b = second;
    return a->source != b->source
               ? a->source - b->source
               : (a->relative_db < b->relative_db) - (a->relative_db > b->relative_db);
}

struct numbering {
    int highest;         /* of the numbers that the rows came with */
    int *source, *group; /* [highest + 1]: the new number for each of those, or 0 */
};

static void keep_echoes(tyto_map_result *result, struct case_record *record,
                        const struct echo_list *echoes, const struct numbering *numbers) {
    record->echo = COPY(&result->findings, echoes->echo, echoes->count);
    record->echoes = record->echo ? echoes->count : 0;
    for (tyto_echo *echo = record->echo; echo < record->echo + record->echoes; echo++) {
        echo->case_index = record->index;
        echo->azimuth_deg = azimuth_deg(point_minus(echo->position, record->grid.centre));
        echo->elevation_deg = elevation_deg(point_minus(echo->position, record->grid.centre));
        echo->source = echo->source <= numbers->highest ? numbers->source[echo->source] : 0;
    }
    if (record->echoes > 1) {
        qsort(record->echo, record->echoes, sizeof *record->echo, by_source_and_level);
    }
}

static void keep_tones(tyto_map_result *result, struct case_record *record,
                       const struct tone_list *tones, const struct numbering *numbers) {
    record->tone = COPY(&result->findings, tones->tone, tones->count);
    record->tones = record->tone ? tones->count : 0;
    double turn_hz = record->movement.turns ? fabs(record->movement.rate.x) / (2 * PI) : 0;
    for (int i = 0; i < record->tones; i++) {
        tyto_tone *tone = &record->tone[i];
        tone->case_index = record->index;
        tone->source = tone->source <= numbers->highest ? numbers->source[tone->source] : 0;
        tone->level_db = 10 * log10(tone->power / case_unit_power(record));
        tone->level_dba = tone->level_db + a_weighting_db(tone->frequency_hz);
        tone->order = turn_hz > 0 ? tone->frequency_hz / turn_hz : NAN;
    }
}

static bool is_mostly_ultrasound(const struct case_record *record) {
    double balance = 0;
    for (int i = 0; i < record->bands; i++) {
        const struct band_record *band = &record->band[i];
        balance += (is_ultrasound(band->centre_hz) ? 1 : -1) * band_power(&band->band, NULL);
    }
    return balance > 0;
}

/* Loudest first. NULL if memory runs out. */
static struct row *gather_rows(struct arena *arena, const tyto_map_result *result,
                               struct case_record *record, int *count) {
    for (int b = 0; b < record->bands; b++) {
        *count += record->band[b].band.source_count;
    }
    struct row *rows = NEW(arena, struct row, *count), *row = rows;
    for (const struct band_record *band = record->band; rows && band < record->band + record->bands;
         band++) {
        for (int i = 0; i < band->band.source_count; i++) {
            tyto_source *source = &band->rows[i];
            set_direction(record, result->options.find_distance, source);
            double weighting = pow(10, source->a_weighting_db / 10),
                   watts = watts_of(record, source, band->centre_hz);
            source->sound_power_db = 10 * log10(watts / WATTS_AT_0_DB);
            *row++ = (struct row){.source = source,
                                  .frequency = band->band.frequency_hz,
                                  .weighting = weighting,
                                  .watts = watts,
                                  .loudness = source->power * as_ranked(record, 1, weighting)};
        }
    }
    if (rows) {
        qsort(rows, *count, sizeof *rows, by_row_loudness);
    }
    return rows;
}

static void rank_in(struct arena *scratch, tyto_map_result *result, struct case_record *record,
                    const struct echo_list *echoes, const struct tone_list *tones) {
    int count = 0;
    record->ranks_unweighted = is_mostly_ultrasound(record);
    struct row *rows = gather_rows(scratch, result, record, &count);
    tyto_point *places = NEW(scratch, tyto_point, count);
    if (scratch->failed) {
        return;
    }
    if (!is_fit(result->method)) {
        link_rows(record, rows, count, places);
    }
    struct numbering numbers = {0};
    for (int i = 0; i < count; i++) {
        numbers.highest =
            max_int(numbers.highest, max_int(rows[i].source->source, rows[i].source->group));
    }
    numbers.source = NEW(scratch, int, numbers.highest + 1);
    numbers.group = NEW(scratch, int, numbers.highest + 1);
    struct tally *tallies = NEW(scratch, struct tally, numbers.highest + 1);
    record->ranking = NEW(&result->findings, tyto_ranked_source, numbers.highest);
    if (scratch->failed || !record->ranking) {
        return;
    }
    double total = 0;
    for (int i = 0; i < count; i++) {
        add_row(&rows[i], &tallies[rows[i].source->source]);
        total += rows[i].loudness;
    }
    qsort(tallies, numbers.highest + 1, sizeof *tallies, by_loudness);
    int sources = 0;
    for (int groups = 0; tallies[sources].strongest; sources++) {
        int *group = &numbers.group[tallies[sources].strongest->group];
        groups += *group == 0;
        if (*group == 0) {
            *group = groups;
        }
        numbers.source[tallies[sources].number] = sources + 1;
    }
    for (int i = 0; i < count; i++) {
        rows[i].source->source = numbers.source[rows[i].source->source];
        rows[i].source->group = numbers.group[rows[i].source->group];
    }
    record->ranked = count_spectra(result) > 0 ? sources : 0;
    for (int i = 0; i < record->ranked; i++) {
        record->ranking[i] = summarise(result, record, &tallies[i], total);
    }
    keep_echoes(result, record, echoes, &numbers);
    keep_tones(result, record, tones, &numbers);
    if (is_directions_only(record)) {
        drop_ranges(record);
    }
}

void rank_sources(tyto_map_result *result, struct case_record *record,
                  const struct echo_list *echoes, const struct tone_list *tones) {
    struct arena scratch = {0};
    rank_in(&scratch, result, record, echoes, tones);
    result->findings.failed |= scratch.failed;
    arena_release(&scratch);
}

static double depth_on_axis(const struct case_record *record, const tyto_source *row) {
    double beam =
        record->field.speed / record->band[record->bands - 1].band.frequency_hz / record->aperture;
    tyto_point line = point_minus(row->position, record->grid.centre);
    return hypot(line.x, line.y) < ON_AXIS_BEAMS * beam * fabs(line.z) ? fabs(line.z) : NAN;
}

/* To a flat array, it looks like the farthest source on the axis. */
void doubt_common_signal(const struct case_record *record) {
    double farthest = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (const struct band_record *band = record->band; band < record->band + record->bands;
             band++) {
            for (int i = 0; i < band->band.source_count; i++) {
                double depth = depth_on_axis(record, &band->rows[i]);
                farthest = fmax(farthest, depth);
                if (pass == 1 && depth > farthest / 2) {
                    band->rows[i].doubt = TYTO_DOUBT_ELECTRICAL;
                }
            }
        }
    }
}
