/* What a mapping found, and how. */
#ifndef TYTO_RESULT_MAP_RESULT_H
#define TYTO_RESULT_MAP_RESULT_H

#include "array/propagation.h"
#include "base/context.h"
#include "base/text.h"
#include "dsp/sonogram.h"
#include "io/json.h"
#include "map/fit.h"
#include "map/methods/table.h"
#include "map/orders/separate.h"
#include "result/movement.h"
#include "result/origin.h"

#define ALL_SOURCES "all"

struct band_record {
    tyto_band band;
    tyto_source *rows; /* the band's sources, to write to */
    struct fit_summary summary;
    double a_weighting_db; /* of the microphones' mean spectrum */
    double centre_hz;      /* of the power of that spectrum */
    struct sound_parts parts;
    double *unlisted; /* [sums], or NULL: the power in each named region that has no row */
    float *das;       /* [grid points], or NULL if the case draws no maps */
    float *map;       /* This is the same of a method that works on the grid. */
};

struct case_record {
    struct case_record *next;
    const struct paged_file *pages; /* It lies in this, unless that is NULL. */
    int index;
    const char *input, *group; /* valid UTF-8; the group is NULL outside data sets */
    struct sound_field field;  /* with the microphones used */
    int input_index;
    double *gain;   /* from samples to the unit of the levels, */
    struct csm csm; /* if the matrices are kept */
    int *channel;   /* of each of them */
    double aperture;
    tyto_method method; /* never AUTO */
    struct grid grid;
    bool calibrated;
    tyto_band_width width;
    double start;                    /* seconds into a recording */
    double rate, seconds, snapshots; /* each 0 if unknown */
    int block;
    bool is_part, is_impact;   /* of a recording whose cases share the numbers of their sources */
    struct sonogram *sonogram; /* of all that recording, with its first case; or NULL */
    struct movement movement;
    bool keeps_maps;   /* otherwise any lie among the passing ones */
    bool keeps_arrays; /* It keeps its CSM and the map of its method, whatever else it does. */
    int bands;
    struct band_record *band;
    int ranked, echoes, tones;
    tyto_ranked_source *ranking;
    tyto_echo *echo;
    tyto_tone *tone;
    tyto_account account;
    struct run_up run_up;  /* It has no sources unless orders are tracked. */
    bool ranks_unweighted; /* because most of the sources' power is ultrasound */
};

struct tyto_map_result {
    struct arena arena;
    struct arena findings;    /* the cases */
    struct arena passing;     /* maps that last only until their case has been shown */
    tyto_map_options options; /* with copies of what it points to */
    const struct map_method *method;
    const char *array_name, *calibration, *model, *background, *surface; /* valid UTF-8, or NULL */
    const char **files;                                                  /* all that were read */
    int file_count, input_count;
    struct origin origin; /* of the inputs that were mapped */
    tyto_input *inputs;   /* those that are files; the others have no path */
    struct case_record *first, *last;
    int cases, bands, ranked, echoes, tones, accounts;
    int skipped; /* case numbers, for inputs that failed */
    const tyto_band **band;
    const tyto_ranked_source **ranking;
    const tyto_echo **echo;
    const tyto_tone **tone;
    const struct case_record **kept; /* [accounts] */
    const char **warning, **caveat;
    int warnings;
};

static inline const struct map_method *case_method(const struct case_record *record) {
    return method_row(record->method);
}

static inline double case_unit_power(const struct case_record *record) {
    return record->calibrated ? PASCAL2_AT_0_DB : 1;
}

static inline bool is_directions_only(const struct case_record *record) {
    return gives_directions(record->grid.coordinates);
}

static inline const char *case_level_unit(const struct case_record *record) {
    return record->calibrated ? "dB SPL" : "dBFS";
}

/* Of the two, the one by which the case's sources are ranked. */
static inline double as_ranked(const struct case_record *record, double plain, double weighted) {
    return record->ranks_unweighted ? plain : weighted;
}

/* Walks the cases without gathering those of a long stream in memory. */
struct case_record *next_case(const struct case_record *record);

/* Numbers the case and its bands. */
void append_case(tyto_map_result *result, struct case_record *record);

/* Lists the bands, the ranking, the echoes, the tones and the cases themselves. Check the
 * arena. */
void index_findings(tyto_map_result *result);
void destroy_map_result(tyto_map_result *result);

/* Those of the last case, unless it keeps them. */
void drop_passing_maps(tyto_map_result *result);

/* Gives every rank all cases, in the order of the inputs. */
tyto_status join_cases(tyto_context *context, tyto_map_result *result, int inputs);

/* Says what the rows of some bands do not show. */
void warn_of_findings(tyto_context *context, const tyto_map_result *result);

/* Gives the row or, for the first of an extended source, the sum of all at their centre. False for
 * its other rows. */
bool sum_extended_rows(const tyto_band *band, int row, tyto_source *sum);

#endif
