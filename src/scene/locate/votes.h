/* Each bin of a short transform votes for the direction that fits it best. Its features tell the
 * locator whether the bin holds direct sound. */
#ifndef TYTO_SCENE_LOCATE_VOTES_H
#define TYTO_SCENE_LOCATE_VOTES_H

#include "scene/locate/manifold.h"

enum {
    VOTE_STFT_SIZE = STFT_SIZE / 2,
    VOTE_FEATURES = 24,
    CLOSE_FIT = 1, /* the feature that rises steeply as the fit becomes perfect */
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

#endif
