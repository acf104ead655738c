/* Each bin of a short transform votes for the direction that fits it best. Its features tell the
 * locator whether the bin holds direct sound. */
#ifndef TYTO_SCENE_LOCATE_VOTES_H
#define TYTO_SCENE_LOCATE_VOTES_H

#include "scene/locate/level_memory.h"
#include "scene/locate/manifold.h"

enum {
    VOTE_STFT_SIZE = STFT_SIZE / 2,
    /* All bins but that of 0 Hz vote. */
    VOTE_BINS = VOTE_STFT_SIZE / 2,
    VOTE_FEATURES = 24,
    /* This feature rises steeply as the fit becomes perfect. */
    CLOSE_FIT = 1,
    VOTES_PER_FRAME = 500,
    PLACE_FEATURES = 8
};

/* Only the most promising bins are kept. */
struct votes {
    struct tensor *features; /* [frames VOTES_PER_FRAME][VOTE_FEATURES] */
    struct tensor *choices;  /* for each: frame DIRECTIONS + direction, or -1 if it is unused */
    struct tensor *places;   /* [DIRECTIONS][PLACE_FEATURES] */
};

/* The mixture[channels][frames FRAME_SAMPLES] has about unit power. */
struct votes cast_votes(struct tape *tape, const struct manifold *manifold, const struct stft *stft,
                        const float *mixture, int frames);

/* For a causal model, whose frames are blocks. The spectra have SHORT_STRIDE hops, and `memory` is
 * [VOTE_BINS]. */
struct votes new_votes(struct tape *tape, const struct manifold *manifold, int frames);
void cast_block_votes(struct tape *tape, const struct manifold *manifold,
                      const struct channel_spectra *spectra, struct level_memory *memory, int block,
                      const struct votes *votes);

#endif
