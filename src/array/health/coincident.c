#include "array/health/coincident.h"

#include "dsp/linalg.h"

/* Below this frequency, in Hz, real ambisonic microphones depart from the ideal. */
#define LOWEST_HZ 250.0
/* Above this frequency, in Hz, their capsules are no longer coincident. */
#define HIGHEST_HZ 4000.0
/* One wave fills a cell if this share of the other channels' power follows the first channel. */
#define ONE_WAVE 0.7
/* A step of the histogram is this many dB wide, a quarter of what tells two formats apart. */
#define STEP_DB 0.25
/* A difference of this many dB is more than the two microphones of a pair have by tolerance. */
#define PANNED_DB 3.0
/* Below this many radians, a pair has no delay: at 1 kHz, it stands for a path of 1 cm. */
#define UNDELAYED_RADIANS 0.2
/* A cell has this many blocks, about 0.2 s, so that noise seldom passes for one wave. */
enum { CELL_BLOCKS = 6 };
/* This many cells, about half a syllable's, are needed for any verdict. */
enum { FEWEST_CELLS = 60 };

typedef void (*cell_visitor)(const struct field_sample *cell, int bin, void *tally);

static void visit_cells(const struct field_sample *sample, cell_visitor visit, void *tally) {
    struct field_sample cell = *sample;
    cell.count = CELL_BLOCKS;
    for (; cell.first + CELL_BLOCKS <= sample->first + sample->count; cell.first += CELL_BLOCKS) {
        for (int bin = 0; bin < sample->bins; bin++) {
            if (sample->frequency[bin] >= LOWEST_HZ && sample->frequency[bin] <= HIGHEST_HZ) {
                visit(&cell, bin, tally);
            }
        }
    }
}

/* Gives the covariance of two mixes of the four channels. */
static double mixed_cross(const double *covariance, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < 4 * 4; i++) {
        sum += a[i / 4] * covariance[i] * b[i % 4];
    }
    return sum;
}

/* The rows of `mix` make W and the three dipoles. Gives whether one wave fills the cell. */
static bool count_ratio(const double *covariance, const double mix[4][4],
                        struct ratio_histogram *histogram) {
    double w = mixed_cross(covariance, mix[0], mix[0]), dipoles = 0, active = 0;
    for (int i = 1; i < 4; i++) {
        dipoles += mixed_cross(covariance, mix[i], mix[i]);
        active += square(mixed_cross(covariance, mix[0], mix[i]));
    }
    if (!(w > 0 && dipoles > 0 && active > ONE_WAVE * w * dipoles)) {
        return false;
    }
    double step = round(10 * log10(dipoles / w) / STEP_DB) + (RATIO_STEPS - 1) / 2.0;
    histogram->in_step[(int)clamp(step, 0, RATIO_STEPS - 1)]++;
    histogram->cells++;
    return true;
}

static void count_ambisonic_cell(const struct field_sample *cell, int bin, void *data) {
    static const double unmixed[4][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    const double third = 1 / sqrt(3);
    const double of_cardioids[4][4] = {
        {third, third, third, third}, {1, 1, -1, -1}, {1, -1, 1, -1}, {1, -1, -1, 1}};
    struct ambisonic_tally *tally = data;
    double covariance[4 * 4];
    for (int i = 0; i < 4 * 4; i++) {
        covariance[i] = sample_real_cross(cell, bin, i / 4, i % 4);
    }
    if (count_ratio(covariance, unmixed, &tally->as_b_format)) {
        tally->in_phase += covariance[1] > 0 && covariance[2] > 0 && covariance[3] > 0;
    }
    count_ratio(covariance, of_cardioids, &tally->as_a_format);
}

void tally_ambisonics(const struct field_sample *sample, struct ambisonic_tally *tally) {
    visit_cells(sample, count_ambisonic_cell, tally);
}

double ratio_quantile_db(const struct ratio_histogram *histogram, double share) {
    if (histogram->cells < FEWEST_CELLS) {
        return NAN;
    }
    int step = 0;
    double below = histogram->in_step[0];
    while (below < share * histogram->cells) {
        step++;
        below += histogram->in_step[step];
    }
    return (step - (RATIO_STEPS - 1) / 2.0) * STEP_DB;
}

static void count_pair_cell(const struct field_sample *cell, int bin, void *data) {
    struct pair_tally *tally = data;
    double left = sample_real_cross(cell, bin, 0, 0), right = sample_real_cross(cell, bin, 1, 1);
    double complex cross = sample_cross(cell, bin, 0, 1);
    if (norm2(cross) > ONE_WAVE * left * right) {
        tally->cells++;
        tally->panned +=
            fabs(carg(cross)) < UNDELAYED_RADIANS && fabs(10 * log10(left / right)) > PANNED_DB;
    }
}

void tally_pair(const struct field_sample *sample, struct pair_tally *tally) {
    visit_cells(sample, count_pair_cell, tally);
}

bool is_panned(const struct pair_tally *tally) {
    return tally->cells >= FEWEST_CELLS && 2 * tally->panned > tally->cells;
}
