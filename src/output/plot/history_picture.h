/* Sources' levels against time, over a spectrogram. */
#ifndef TYTO_OUTPUT_PLOT_HISTORY_PICTURE_H
#define TYTO_OUTPUT_PLOT_HISTORY_PICTURE_H

#include "base/text.h"
#include "dsp/sonogram.h"

struct level_mark {
    int source;
    double start_s, end_s, level_db;
};

struct history_picture {
    const char *title, *label;
    const struct sonogram *sonogram;
    double low_hz, high_hz; /* of the bands */
    bool as_impacts;        /* stems, in place of steps */
    int marks;
    const struct level_mark *mark; /* in the order of time */
};

void draw_history_picture(const struct history_picture *picture, struct text *png);

#endif
