/* The time-frequency cells that masks act on, and the tokens that hold them.
 *
 * A cell is one hop of a sub-band. A token is 4 sub-bands by 4 hops, and a layer of cells is
 * [BANDS][steps][4][4]. */
#ifndef TYTO_SCENE_STEERED_CELLS_H
#define TYTO_SCENE_STEERED_CELLS_H

#include "dsp/stft.h"
#include "scene/network/decoder.h"

enum {
    SUBBANDS = 96,
    BAND_SUBBANDS = 4,
    BANDS = SUBBANDS / BAND_SUBBANDS,
    TOKEN_CELLS = BAND_SUBBANDS * STEP_HOPS,
    /* A causal model takes this many steps at a time. */
    BLOCK_STEPS = 2,
    BLOCK_HOPS = BLOCK_STEPS * STEP_HOPS
};

/* Single bins up to 1.5 kHz, where harmonics can be told apart, and wider ones above. */
static inline int first_bin(int subband) {
    return subband <= 48        ? subband
           : subband <= 72      ? 2 * subband - 48
           : subband <= 88      ? 4 * subband - 192
           : subband < SUBBANDS ? 12 * subband - 896
                                : STFT_BINS;
}

static inline int count_steps(int frames) {
    return (stft_frames(STFT_SIZE, frames * FRAME_SAMPLES) + STEP_HOPS - 1) / STEP_HOPS;
}

static inline int count_cells(int frames) {
    return BANDS * count_steps(frames) * TOKEN_CELLS;
}

/* The index of a cell in a layer. */
static inline int cell_at(int steps, int subband, int hop) {
    return (subband / BAND_SUBBANDS * steps + hop / STEP_HOPS) * TOKEN_CELLS +
           subband % BAND_SUBBANDS * STEP_HOPS + hop % STEP_HOPS;
}

/* Tokens of `columns` values each, in which one layer's cells begin at `at`. */
struct cell_layer {
    float *at;
    int columns, steps;
};

/* Layer `index` of one object, in a tensor of [objects][BANDS][steps][layers][TOKEN_CELLS]. */
static inline struct cell_layer layer_of(const struct tensor *tokens, int steps, int object,
                                         int index) {
    return (struct cell_layer){.at = tensor_row(tokens, (size_t)object * BANDS * steps) +
                                     index * TOKEN_CELLS,
                               .columns = tokens->columns,
                               .steps = steps};
}

/* A row that is one layer. */
static inline struct cell_layer row_as_layer(const struct tensor *rows, int row) {
    return (struct cell_layer){.at = tensor_row(rows, row),
                               .columns = TOKEN_CELLS,
                               .steps = rows->columns / (BANDS * TOKEN_CELLS)};
}

/* Between a layer and one sub-band's hops[steps STEP_HOPS]. */
void put_subband(struct cell_layer layer, int subband, const float *hops);
void get_subband(struct cell_layer layer, int subband, float *hops);

/* Between [lines][steps][any] and one block of it, [lines][BLOCK_STEPS][any]. The second takes
 * rows that are whole layers. */
void put_block(const struct tensor *part, int lines, int block, struct tensor *whole);
struct tensor *get_block(struct tape *tape, const struct tensor *whole, int lines, int steps,
                         int block);

#endif
