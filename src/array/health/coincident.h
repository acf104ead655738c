/* What the levels of coincident channels say of their format. Both tallies start as zeros, and
 * count the cells of time and frequency that one wave fills. */
#ifndef TYTO_ARRAY_HEALTH_COINCIDENT_H
#define TYTO_ARRAY_HEALTH_COINCIDENT_H

#include "array/health/sample.h"

enum { RATIO_STEPS = 161 };

/* Counts cells by the power of X, Y and Z over that of W. For a plane wave in SN3D, that is 0 dB.
 */
struct ratio_histogram {
    double cells, in_step[RATIO_STEPS];
};

struct ambisonic_tally {
    struct ratio_histogram as_b_format; /* This takes the first channel for W. */
    struct ratio_histogram as_a_format; /* This takes all four for cardioids on a tetrahedron. */
    double in_phase;                    /* In these cells of the former, all four have one sign. */
};

void tally_ambisonics(const struct field_sample *sample, struct ambisonic_tally *tally);

/* NAN if there are too few cells to tell. */
double ratio_quantile_db(const struct ratio_histogram *histogram, double share);

struct pair_tally {
    double cells;
    double panned; /* In these, the two channels differ in level but not in phase. */
};

void tally_pair(const struct field_sample *sample, struct pair_tally *tally);
/* Whether most of the sound is placed by its levels alone. */
bool is_panned(const struct pair_tally *tally);

#endif
