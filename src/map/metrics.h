/* The figures of Kujawski and Sarradj (2024). Distances count in apertures, in x and y. */
#ifndef TYTO_MAP_METRICS_H
#define TYTO_MAP_METRICS_H

#include "map/task.h"

enum { ESTIMATE_SLOTS = 10, MAX_TRUE_SOURCES = 64 };

struct plane_source {
    double x, y;  /* apertures */
    double share; /* of the total power */
};

/* Equation 3. Each estimate goes to one true source, and each true source gets at least
 * floor(estimates / truths) of them, at least total distance. Writes that source into `target`. */
double assigned_loss(const struct plane_source *truth, int truths,
                     const struct plane_source *estimate, int estimates, int *target);

/* The rest take at least one true source, and found ones that come strongest first. */

/* Equation 3 for any number of found sources: the strongest are dealt round the slots in turn. */
double set_loss(const struct source_list *truth, const struct source_list *found, double aperture);

/* Writes each true source's specific level error in dB, and returns the inverse level error.
 * Either is -INFINITY where no power lies in the regions round the true sources. */
double level_errors(const struct source_list *truth, const struct source_list *found,
                    double aperture, double *specific);

void sort_strongest_first(struct source_list *sources);

/* Bins of 1 dB, centred on whole numbers. The outer ones take all that lies beyond. */
enum { HISTOGRAM_REACH_DB = 10, HISTOGRAM_BINS = 2 * HISTOGRAM_REACH_DB + 1 };

struct level_histogram {
    long total, infinite;
    long count[HISTOGRAM_BINS];
};

/* Sums over the cases of one frequency. */
struct score_tally {
    double frequency;
    long cases, right_counts, within_1db, with_stray_power;
    double loss;
    struct level_histogram specific, inverse;
};

void tally_case(struct score_tally *tally, const struct source_list *truth,
                const struct source_list *found, double aperture);

#endif
