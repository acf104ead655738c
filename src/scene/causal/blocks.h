/* A causal model's blocks of 128 ms, and their spectra at any sample rate.
 *
 * Block b has the hops 8 b to 8 b + 7, and hop t is centred on sample t hop, as in a chunk. */
#ifndef TYTO_SCENE_CAUSAL_BLOCKS_H
#define TYTO_SCENE_CAUSAL_BLOCKS_H

#include "scene/locate/manifold.h"
#include "scene/steered/cells.h"

/* As long in time as the model's, so that their first bins are its bins. */
struct block_stfts {
    struct stft cells, votes;
};

/* Check the arena. */
struct block_stfts block_stfts(struct arena *arena, double rate);

/* The step that reports a frame. It has heard 80 ms of it, and its block ends at most 216 ms after
 * the frame begins. */
static inline int64_t step_of_frame(int frame, double hops_per_second) {
    return (int64_t)(((frame + 0.8) / FRAME_RATE * hops_per_second + 0.5) / STEP_HOPS);
}

/* Both are scaled by the gain that gives the last seconds unit power. */
struct block {
    struct channel_spectra cells, votes;
    float power_gain, change; /* the latter since the block before */
};

/* signals[channels][stride] begin one hop before the first block. It uses the tape's state. */
struct block *transform_blocks(struct tape *tape, const struct block_stfts *stfts,
                               const float *signals, int channels, size_t stride, int count);

/* Spectra of SHORT_STRIDE, with all of the transform's bins and at least the model's. */
struct channel_spectra transform_hops(struct tape *tape, const struct stft *stft,
                                      const float *signals, int channels, size_t stride, int hops);

#endif
