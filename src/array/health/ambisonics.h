/* Whether four channels are first-order ambisonics. In SN3D, X, Y and Z of a plane wave together
 * have the power of W. */
#ifndef TYTO_ARRAY_HEALTH_AMBISONICS_H
#define TYTO_ARRAY_HEALTH_AMBISONICS_H

#include "array/health/sample.h"

enum { RATIO_STEPS = 161 };

/* All zero is empty. It counts the cells of time and frequency that one wave fills. */
struct ambisonic_tally {
    double cells, in_phase;    /* the latter: all four have much the same sound */
    double third_over_last;    /* the sum of their powers' difference, as a share */
    double ratio[RATIO_STEPS]; /* cells by the power of X, Y and Z over W's */
};

/* `weight` turns each channel into SN3D. W is the first. */
void tally_ambisonics(const struct field_sample *sample, const double weight[4],
                      struct ambisonic_tally *tally);

enum ambisonic_verdict {
    AMBISONIC_PLAUSIBLE, /* or the sound does not tell */
    AMBISONIC_WEAK_W,    /* as in FuMa */
    AMBISONIC_N3D,
    AMBISONIC_STRONG_W,
    AMBISONIC_CAPSULES,
    AMBISONIC_OTHER
};

enum ambisonic_verdict judge_ambisonics(const struct ambisonic_tally *tally, double *ratio_db);

#endif
