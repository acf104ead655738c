/* Spectra and overall levels of all sources, and of those in named regions. */
#include "api/map_result.h"
#include "io/cells.h"

double tyto_band_power(const tyto_band *band, const tyto_region *region) {
    double sum = 0;
    for (int i = 0; i < band->source_count; i++) {
        double x = band->sources[i].region_x, y = band->sources[i].region_y;
        /* Half-open, so that regions which adjoin count no grid point twice. */
        bool inside = !region || (x >= region->x_min && x < region->x_max && y >= region->y_min &&
                                  y < region->y_max);
        sum += inside ? band->sources[i].power : 0;
    }
    return sum;
}

double tyto_a_weighting_db(double frequency_hz) {
    double f2 = square(frequency_hz);
    return 2 + 20 * log10(square(12194.217 * f2) /
                          ((f2 + square(20.599)) * (f2 + square(12194.217)) *
                           sqrt((f2 + square(107.653)) * (f2 + square(737.862)))));
}

int count_spectra(const tyto_map_result *result) {
    return result->options.method == TYTO_METHOD_DAS ? 0 : 1 + result->options.sum_count;
}

const char *spectrum_name(const tyto_map_result *result, int spectrum) {
    return spectrum == 0 ? ALL_SOURCES : result->options.sums[spectrum - 1].name;
}

/* The first case's band of the same frequency, or NULL. Both cases' bands rise, so the search goes
 * on from `*next`. */
static const tyto_band *first_case_band(const tyto_map_result *result, const tyto_band *band,
                                        int *next) {
    const struct case_record *first = result->first;
    while (*next < first->bands &&
           first->band[*next].band.frequency_hz < (1 - 1e-6) * band->frequency_hz) {
        ++*next;
    }
    const tyto_band *found = *next < first->bands ? &first->band[*next].band : NULL;
    return found && found->frequency_hz < (1 + 1e-6) * band->frequency_hz &&
                   found->state == TYTO_BAND_MAPPED && found->calibrated == band->calibrated
               ? found
               : NULL;
}

struct summed_level sum_level(const tyto_map_result *result, const struct case_record *record,
                              int spectrum, int band) {
    const tyto_region *region = spectrum > 0 ? &result->options.sums[spectrum - 1].region : NULL;
    double power = 0, weighted = 0, compared = 0, earlier = 0;
    int mapped = 0, next = 0;
    for (int i = max_int(band, 0); i < (band < 0 ? record->bands : band + 1); i++) {
        const tyto_band *own = &record->band[i].band;
        if (own->state == TYTO_BAND_MAPPED) {
            const tyto_band *other =
                result->options.difference ? first_case_band(result, own, &next) : NULL;
            double part = tyto_band_power(own, region);
            mapped++;
            power += part;
            weighted += part * pow(10, tyto_a_weighting_db(own->frequency_hz) / 10);
            compared += other ? part : 0;
            earlier += other ? tyto_band_power(other, region) : 0;
        }
    }
    double unit = mapped > 0 ? case_unit_power(record) : NAN;
    return (struct summed_level){mapped > 0 ? power : NAN, 10 * log10(power / unit),
                                 10 * log10(weighted / unit), 10 * log10(compared / earlier)};
}

void print_spectra_csv(struct text *text, const tyto_map_result *result) {
    text_print(text,
               "case,region,frequency_hz,power,level_db,level_dba,difference_db,level_unit\n");
    for (const struct case_record *record = result->first; record; record = record->next) {
        for (int i = 0; i < count_spectra(result) * (record->bands + 1); i++) {
            int spectrum = i / (record->bands + 1), band = (i + 1) % (record->bands + 1) - 1;
            struct summed_level sum = sum_level(result, record, spectrum, band);
            const double cells[] = {band < 0 ? NAN : record->band[band].band.frequency_hz,
                                    sum.power, sum.level_db, sum.level_dba, sum.difference_db};
            text_print(text, "%d,", record->index);
            print_text_cell(text, spectrum_name(result, spectrum));
            print_number_cells(text, cells, COUNT_OF(cells));
            text_print(text, ",%s\n", case_level_unit(record));
        }
    }
}

void print_spectra_table(struct text *text, const tyto_map_result *result,
                         const struct case_record *record) {
    for (int spectrum = 0; spectrum < count_spectra(result); spectrum++) {
        struct summed_level sum = sum_level(result, record, spectrum, -1);
        if (sum.power > 0 && spectrum == 0) {
            char bands[BANDS_NAME_SIZE];
            name_overall_bands(record, bands);
            text_print(text, "\nOverall levels, of %s\n", bands);
        }
        if (sum.power > 0) {
            text_print(text, "%s: %.1f %s overall, %.1f A-weighted",
                       spectrum_name(result, spectrum), sum.level_db, case_level_unit(record),
                       sum.level_dba);
            if (record->index > 0 && isfinite(sum.difference_db)) {
                text_print(text, ", %+.1f dB from case 0", sum.difference_db);
            }
            text_print(text, "\n");
        } else if (spectrum > 0) {
            text_print(text, "%s: no source\n", spectrum_name(result, spectrum));
        }
    }
}

static json_t *level_json(struct summed_level sum) {
    return json_pack("{sosososo}", "power", json_finite(sum.power), "level_db",
                     json_finite(sum.level_db), "level_dba", json_finite(sum.level_dba),
                     "difference_db", json_finite(sum.difference_db));
}

json_t *spectra_json(const tyto_map_result *result, const struct case_record *record) {
    json_t *spectra = json_array();
    for (int spectrum = 0; spectrum < count_spectra(result); spectrum++) {
        const tyto_region *r =
            spectrum > 0 ? &result->options.sums[spectrum - 1].region : &record->grid.region;
        json_t *bands = json_array();
        for (int band = 0; band < record->bands; band++) {
            bands = json_appended(bands, level_json(sum_level(result, record, spectrum, band)));
        }
        spectra = json_appended(
            spectra,
            json_pack("{sss[ffff]soso}", "name", spectrum_name(result, spectrum), "region_m",
                      r->x_min, r->x_max, r->y_min, r->y_max, "overall",
                      level_json(sum_level(result, record, spectrum, -1)), "bands", bands));
    }
    return spectra;
}
