/* The objects' sound in one block, on every microphone and through a running MVDR beam.
 *
 * A block's sound runs from the middle of the last block's last hop to the middle of its own. */
#ifndef TYTO_SCENE_CAUSAL_BLOCK_STEMS_H
#define TYTO_SCENE_CAUSAL_BLOCK_STEMS_H

#include "scene/causal/blocks.h"
#include "scene/objects/stems.h"

#include <complex.h>

/* A block has its own stems, and those that fade out. */
enum { MAX_BLOCK_STEMS = 2 * MAX_SLOTS };

/* Set the members down to `enhances`, and call block_stems_start. */
struct block_stems {
    const struct stft *stft;
    double rate;
    int channels, slots;
    bool separates, enhances;

    double complex *covariances; /* [slots][STFT_BINS][own, rest][MAX_STEERED_CHANNELS squared] */
    struct stem_tail {
        int number;              /* 0 if it is unused */
        float mask[GAIN_ROWS];   /* in the last hop */
        float complex *enhanced; /* [bins], in the last hop */
    } tail[MAX_BLOCK_STEMS];
    /* The results, which lie on the tape: */
    int count;
    struct block_stem {
        int number;
        float *samples;  /* [BLOCK_HOPS hop][channels], if it separates */
        float *enhanced; /* [BLOCK_HOPS hop], if it enhances */
    } stem[MAX_BLOCK_STEMS];
};

/* Check the arena. */
void block_stems_start(struct block_stems *stems, struct arena *arena);
void forget_beam(const struct block_stems *stems, int slot);

/* input[channels][stride] begins two hops before the block. masks is [slots][cells], and `number`
 * has each slot's object, or 0. */
void make_block_stems(struct tape *tape, struct block_stems *stems, const float *input,
                      size_t stride, const struct heard_channels *heard, const struct tensor *masks,
                      const int *number);

#endif
