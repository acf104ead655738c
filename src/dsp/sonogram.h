/* The spectrogram of one channel of a stream, at a size that does not depend on its length. */
#ifndef TYTO_DSP_SONOGRAM_H
#define TYTO_DSP_SONOGRAM_H

#include "dsp/fft.h"

enum { SONOGRAM_SIZE = 512, SONOGRAM_BINS = SONOGRAM_SIZE / 2, SONOGRAM_COLUMNS = 800 };

struct sonogram {
    double rate, start_s;
    int64_t blocks;
    int blocks_per_column;                        /* doubles whenever the columns run out */
    float power[SONOGRAM_COLUMNS][SONOGRAM_BINS]; /* summed over a column's blocks */
};

static inline double sonogram_column_s(const struct sonogram *sonogram) {
    return sonogram->blocks_per_column * (SONOGRAM_SIZE / 2.0) / sonogram->rate;
}

struct sonographer;

/* Fills a sonogram that is all zero but its rate and start. NULL on failure. */
struct sonographer *sonographer_create(struct arena *arena, struct sonogram *sonogram);
void sonographer_push(struct sonographer *sonographer, const float *samples, int count, int stride);
/* The same as pushing zeros. */
void sonographer_skip(struct sonographer *sonographer, int64_t count);

#endif
