#include "dsp/sonogram.h"

#include "dsp/window.h"

#include <string.h>

struct sonographer {
    struct sonogram *sonogram;
    struct fft *fft;
    float *windowed;
    float complex *bins;
    int filled;
    float window[SONOGRAM_SIZE], pending[SONOGRAM_SIZE];
};

struct sonographer *sonographer_create(struct arena *arena, struct sonogram *sonogram) {
    struct sonographer draft = {.sonogram = sonogram,
                                .fft = fft_create(arena, SONOGRAM_SIZE),
                                .windowed = NEW(arena, float, SONOGRAM_SIZE),
                                .bins = NEW(arena, float complex, SONOGRAM_BINS + 1),
                                .filled = SONOGRAM_SIZE / 4};
    for (int i = 0; i < SONOGRAM_SIZE; i++) {
        draft.window[i] = (float)window_value(TYTO_WINDOW_HANN, i, SONOGRAM_SIZE);
    }
    sonogram->blocks_per_column = 1;
    return arena->failed ? NULL : COPY(arena, &draft, 1);
}

static void halve_columns(struct sonogram *sonogram) {
    for (int column = 0; column < SONOGRAM_COLUMNS; column++) {
        for (int bin = 0; bin < SONOGRAM_BINS; bin++) {
            sonogram->power[column][bin] =
                2 * column < SONOGRAM_COLUMNS
                    ? sonogram->power[2 * column][bin] + sonogram->power[2 * column + 1][bin]
                    : 0;
        }
    }
    sonogram->blocks_per_column *= 2;
}

static float *next_column(struct sonogram *sonogram) {
    if (sonogram->blocks == (int64_t)SONOGRAM_COLUMNS * sonogram->blocks_per_column) {
        halve_columns(sonogram);
    }
    return sonogram->power[sonogram->blocks++ / sonogram->blocks_per_column];
}

static void add_block(const struct sonographer *s) {
    for (int i = 0; i < SONOGRAM_SIZE; i++) {
        s->windowed[i] = s->pending[i] * s->window[i];
    }
    fft_forward(s->fft, s->windowed, s->bins);
    float *column = next_column(s->sonogram);
    for (int bin = 0; bin < SONOGRAM_BINS; bin++) {
        column[bin] += crealf(s->bins[bin] * conjf(s->bins[bin]));
    }
}

void sonographer_push(struct sonographer *s, const float *samples, int count, int stride) {
    for (size_t i = 0; i < (size_t)count; i++) {
        s->pending[s->filled++] = samples[i * stride];
        if (s->filled == SONOGRAM_SIZE) {
            add_block(s);
            s->filled /= 2;
            memcpy(s->pending, s->pending + s->filled, s->filled * sizeof(float));
        }
    }
}

/* Once a whole block of zeros has gone in, each further hop only counts. */
void sonographer_skip(struct sonographer *s, int64_t count) {
    int64_t hops = count > SONOGRAM_SIZE ? (count - SONOGRAM_SIZE) / (SONOGRAM_SIZE / 2) : 0;
    sonographer_push(s, &(float){0}, (int)(count - hops * (SONOGRAM_SIZE / 2)), 0);
    for (int64_t hop = 0; hop < hops; hop++) {
        next_column(s->sonogram);
    }
}
