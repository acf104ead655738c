/* What a mapping found, and how. */
#ifndef TYTO_API_MAP_RESULT_H
#define TYTO_API_MAP_RESULT_H

#include "array/propagation.h"
#include "base/text.h"
#include "map/fit.h"
#include "map/grid.h"

#define PASCAL2_AT_0_DB 4e-10

struct band_record {
    tyto_band band;
    tyto_method method; /* never AUTO */
    struct fit_summary summary;
    float *das, *clean_sc; /* [grid points], or NULL */
};

struct case_record {
    struct case_record *next;
    int index;
    const char *input, *group; /* valid UTF-8; the group is NULL outside data sets */
    struct sound_field field;  /* with the microphones used */
    int *channel;              /* of each of them */
    double aperture;
    struct grid grid;
    bool calibrated;
    tyto_band_width width;
    double rate, seconds, snapshots; /* each 0 if unknown */
    int block;
    int bands;
    struct band_record *band;
};

struct tyto_map_result {
    struct arena arena;
    tyto_map_options options;                     /* without its pointers */
    const char *array_name, *calibration, *model; /* valid UTF-8, or NULL */
    const char **files;                           /* all that were read */
    int file_count;
    struct case_record *first, *last;
    int cases, bands;
    const tyto_band **band;
    const char **warning;
    int warnings;
};

static inline double case_unit_power(const struct case_record *record) {
    return record->calibrated ? PASCAL2_AT_0_DB : 1;
}

static inline const char *case_level_unit(const struct case_record *record) {
    return record->calibrated ? "dB SPL" : "dBFS";
}

/* Why a band has no rows. */
const char *empty_band_reason(const tyto_band *band);

void print_map_csv(struct text *text, const tyto_map_result *result);
void print_map_json(struct text *text, const tyto_map_result *result);

#endif
