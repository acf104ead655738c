/* The figures of DCASE 2023 task 3, and those of separation. */
#ifndef TYTO_SCENE_METRICS_H
#define TYTO_SCENE_METRICS_H

#include "scene/scene.h"

/* Counts of one class, in segments of a second. */
struct class_tally {
    double references;
    double hits, astray; /* matched within 20 degrees, and beyond */
    double extra, missed;
    double degrees; /* summed over the matches */
};

/* Starts as zeros but for `classes`. */
struct seld_tally {
    int classes;
    struct class_tally class[MAX_CLASSES];
    double errors; /* substitutions, deletions and insertions */
};

/* Both lists are sorted by frame. False if one has more than MAX_ASSIGNMENT rows of a class in a
 * frame. */
bool tally_events(struct seld_tally *tally, const struct event_list *reference,
                  const struct event_list *prediction);

/* Rates are fractions. */
struct seld_score {
    double er, f, le, lr, seld;
};

/* The error rate is the same in all three. */
struct seld_score class_score(const struct seld_tally *tally, int class_index);
struct seld_score macro_score(const struct seld_tally *tally);
struct seld_score micro_score(const struct seld_tally *tally);

/* Sums of products of a source and an estimate of it. */
struct signal_match {
    double source, estimate, shared;
};

double si_sdr_db(struct signal_match match);
double sdr_db(struct signal_match match);

#endif
