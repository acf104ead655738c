#include "array/health/ambisonics.h"

#include "dsp/linalg.h"

#define LOWEST_HZ 250.0 /* outside these, real microphones depart from the ideal */
#define HIGHEST_HZ 4000.0
#define ONE_WAVE 0.7 /* the share of the power of X, Y and Z that is in phase with W */
#define STEP_DB 0.25
#define FUMA_DB 3.01
#define N3D_DB 4.77
#define MOST_DEPARTURE_DB 1.9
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
    for (double below = tally->ratio[0]; below < share * tally->cells;
         below += tally->ratio[step]) {
        step++;
    }
    return (step - (RATIO_STEPS - 1) / 2.0) * STEP_DB;
}

enum ambisonic_verdict judge_ambisonics(const struct ambisonic_tally *tally, double *ratio_db) {
    *ratio_db = ratio_quantile_db(tally, 0.5);
    bool departs = ratio_quantile_db(tally, 0.3) > 0.5 || ratio_quantile_db(tally, 0.7) < -0.5;
    if (tally->cells < FEWEST_CELLS || !departs || fabs(*ratio_db) < MOST_DEPARTURE_DB) {
        return AMBISONIC_PLAUSIBLE;
    }
    bool all_in_phase = tally->in_phase > 0.8 * tally->cells;
    return fabs(*ratio_db - FUMA_DB) < 0.9   ? AMBISONIC_WEAK_W
           : all_in_phase                    ? AMBISONIC_CAPSULES
           : fabs(*ratio_db + FUMA_DB) < 1.2 ? AMBISONIC_STRONG_W
           : fabs(*ratio_db - N3D_DB) < 0.9  ? AMBISONIC_N3D
                                             : AMBISONIC_OTHER;
}
