/* Spectra and overall levels of all sources, and of those in named regions. */
#ifndef TYTO_RESULT_MAP_SUMS_H
#define TYTO_RESULT_MAP_SUMS_H

#include "result/map_result.h"

bool shape_holds(const tyto_named_region *shape, double x, double y);

/* Of its sources in the shape or, with NULL, of all. */
double band_power(const tyto_band *band, const tyto_named_region *shape);

/* Spectrum 0 is that of all sources, and the others those of the named regions. A mapping by
 * delay-and-sum has none, as its peaks do not add up. */
int count_spectra(const tyto_map_result *result);
const char *spectrum_name(const tyto_map_result *result, int spectrum);

/* Levels are -INFINITY without a source, and NAN where a band was not mapped. */
struct summed_level {
    double power, level_db, level_dba;
    double difference_db; /* NAN unless it was asked for, and both cases have the band */
};

/* The band -1 stands for all that were mapped. */
struct summed_level sum_level(const tyto_map_result *result, const struct case_record *record,
                              int spectrum, int band);

#endif
