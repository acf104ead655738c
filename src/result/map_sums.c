#include "result/map_sums.h"

/* Half-open, so that regions which adjoin count no grid point twice. */
bool shape_holds(const tyto_named_region *shape, double x, double y) {
    const tyto_region *r = &shape->region;
    if (shape->corner_count == 0) {
        return x >= r->x_min && x < r->x_max && y >= r->y_min && y < r->y_max;
    }
    if (shape->corner_count == 1) {
        return hypot(x - shape->corners->x, y - shape->corners->y) < shape->radius;
    }
    bool inside = false;
    for (int i = 0; i < shape->corner_count; i++) {
        tyto_point a = shape->corners[i], b = shape->corners[(i + 1) % shape->corner_count];
        tyto_point low = a.y < b.y ? a : b, high = a.y < b.y ? b : a;
        inside ^= y >= low.y && y < high.y &&
                  x < low.x + (y - low.y) / (high.y - low.y) * (high.x - low.x);
    }
    return inside;
}

static double sum_rows(const tyto_band *band, const tyto_named_region *shape, bool weighted) {
    double sum = 0;
    for (const tyto_source *s = band->sources; s && s < band->sources + band->source_count; s++) {
        if (!shape || shape_holds(shape, s->region_x, s->region_y)) {
            sum += weighted ? s->power * pow(10, s->a_weighting_db / 10) : s->power;
        }
    }
    return sum;
}

double band_power(const tyto_band *band, const tyto_named_region *shape) {
    return sum_rows(band, shape, false);
}

int count_spectra(const tyto_map_result *result) {
    return rows_add_up(result->method) ? 1 + result->options.sum_count : 0;
}

const char *spectrum_name(const tyto_map_result *result, int spectrum) {
    return spectrum == 0 ? ALL_SOURCES : result->options.sums[spectrum - 1].name;
}

/* With what the fit has heard from a named region, but not listed. */
static double spectrum_power(const tyto_map_result *result, const struct band_record *record,
                             int spectrum, bool weighted) {
    if (spectrum == 0) {
        return sum_rows(&record->band, NULL, weighted);
    }
    double unlisted = record->unlisted ? record->unlisted[spectrum - 1] : 0;
    return sum_rows(&record->band, &result->options.sums[spectrum - 1], weighted) +
           (weighted ? unlisted * pow(10, record->a_weighting_db / 10) : unlisted);
}

/* The first case's band of the same frequency, or NULL. Both cases' bands rise, so the search goes
 * on from `*next`. */
static const struct band_record *first_case_band(const tyto_map_result *result,
                                                 const tyto_band *band, int *next) {
    const struct case_record *first = result->first;
    while (*next < first->bands &&
           first->band[*next].band.frequency_hz < (1 - 1e-6) * band->frequency_hz) {
        ++*next;
    }
    const tyto_band *found = *next < first->bands ? &first->band[*next].band : NULL;
    return found && found->frequency_hz < (1 + 1e-6) * band->frequency_hz &&
                   found->state == TYTO_BAND_MAPPED && found->calibrated == band->calibrated
               ? &first->band[*next]
               : NULL;
}

struct summed_level sum_level(const tyto_map_result *result, const struct case_record *record,
                              int spectrum, int band) {
    double power = 0, weighted = 0, compared = 0, earlier = 0;
    int mapped = 0, next = 0;
    for (int i = max_int(band, 0); i < (band < 0 ? record->bands : band + 1); i++) {
        const tyto_band *own = &record->band[i].band;
        if (own->state == TYTO_BAND_MAPPED) {
            const struct band_record *other =
                result->options.difference ? first_case_band(result, own, &next) : NULL;
            double part = spectrum_power(result, &record->band[i], spectrum, false);
            mapped++;
            power += part;
            weighted += spectrum_power(result, &record->band[i], spectrum, true);
            compared += other ? part : 0;
            earlier += other ? spectrum_power(result, other, spectrum, false) : 0;
        }
    }
    double unit = mapped > 0 ? case_unit_power(record) : NAN;
    return (struct summed_level){.power = mapped > 0 ? power : NAN,
                                 .level_db = 10 * log10(power / unit),
                                 .level_dba = 10 * log10(weighted / unit),
                                 .difference_db = 10 * log10(compared / earlier)};
}
