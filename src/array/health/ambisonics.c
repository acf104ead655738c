#include "array/health/ambisonics.h"

#include "dsp/linalg.h"

#define LOWEST_HZ 250.0 /* outside these, real microphones depart from the ideal */
#define HIGHEST_HZ 4000.0
#define ONE_WAVE 0.7 /* the share of the power of X, Y and Z that is in phase with W */
#define STEP_DB 0.25
#define FUMA_DB 3.01
#define N3D_DB 4.77
/* Measured responses of SoundField microphones reach +2.4 dB. */
#define HIGHEST_RATIO_DB 2.6
#define LOWEST_RATIO_DB (-2.2)
enum { CELL_BLOCKS = 6, FEWEST_CELLS = 60 };

static void tally_cell(const struct field_sample *cell, int bin, const double weight[4],
                       struct ambisonic_tally *tally) {
    double w = square(weight[0]) * sample_real_cross(cell, bin, 0, 0), power = 0, active = 0;
    bool in_phase = true;
    for (int i = 1; i < 4; i++) {
        double cross = weight[0] * weight[i] * sample_real_cross(cell, bin, 0, i);
        power += square(weight[i]) * sample_real_cross(cell, bin, i, i);
        active += square(cross);
        in_phase &= cross > 0;
    }
    if (w > 0 && power > 0 && active > ONE_WAVE * w * power) {
        double step = round(10 * log10(power / w) / STEP_DB) + (RATIO_STEPS - 1) / 2.0;
        tally->ratio[(int)clamp(step, 0, RATIO_STEPS - 1)]++;
        tally->in_phase += in_phase;
        tally->third_over_last +=
            (sample_real_cross(cell, bin, 2, 2) - sample_real_cross(cell, bin, 3, 3)) / power;
        tally->cells++;
    }
}

void tally_ambisonics(const struct field_sample *sample, const double weight[4],
                      struct ambisonic_tally *tally) {
    struct field_sample cell = *sample;
    cell.count = CELL_BLOCKS;
    for (; cell.first + CELL_BLOCKS <= sample->first + sample->count; cell.first += CELL_BLOCKS) {
        for (int bin = 0; bin < sample->bins; bin++) {
            if (sample->frequency[bin] >= LOWEST_HZ && sample->frequency[bin] <= HIGHEST_HZ) {
                tally_cell(&cell, bin, weight, tally);
            }
        }
    }
}

static double ratio_quantile_db(const struct ambisonic_tally *tally, double share) {
    int step = 0;
    double below = tally->ratio[0];
    while (below < share * tally->cells) {
        step++;
        below += tally->ratio[step];
    }
    return (step - (RATIO_STEPS - 1) / 2.0) * STEP_DB;
}

enum ambisonic_verdict judge_ambisonics(const struct ambisonic_tally *tally, double *ratio_db) {
    *ratio_db = ratio_quantile_db(tally, 0.5);
    bool departs = ratio_quantile_db(tally, 0.3) > 0.5 || ratio_quantile_db(tally, 0.7) < -0.5;
    if (tally->cells < FEWEST_CELLS || !departs ||
        (*ratio_db > LOWEST_RATIO_DB && *ratio_db < HIGHEST_RATIO_DB)) {
        return AMBISONIC_PLAUSIBLE;
    }
    if (tally->in_phase > 0.8 * tally->cells && fabs(*ratio_db - FUMA_DB) > 0.5) {
        return AMBISONIC_CAPSULES;
    }
    /* FuMa from a real microphone may be as strong as N3D. But most sound is nearly level, and Z
     * comes last in FuMa, and third in ACN. */
    if (*ratio_db > (FUMA_DB + N3D_DB) / 2 + 0.4 && *ratio_db < N3D_DB + HIGHEST_RATIO_DB &&
        tally->third_over_last < 0) {
        return AMBISONIC_N3D;
    }
    return *ratio_db > FUMA_DB + HIGHEST_RATIO_DB || *ratio_db < LOWEST_RATIO_DB - FUMA_DB
               ? AMBISONIC_OTHER
           : *ratio_db > 0 ? AMBISONIC_WEAK_W
                           : AMBISONIC_STRONG_W;
}
