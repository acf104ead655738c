#include "scene/causal/blocks.h"

#include "scene/causal/tuning.h"
#include "scene/simulate/sounds.h"
#include "scene/spatial_kernels.h"

struct block_stfts block_stfts(struct arena *arena, double rate) {
    int quarter = (int)lround(STFT_HOP * rate / SCENE_RATE / 2);
    return (struct block_stfts){.cells = stft_create(arena, 4 * quarter),
                                .votes = stft_create(arena, 2 * quarter)};
}

struct channel_spectra transform_hops(struct tape *tape, const struct stft *stft,
                                      const float *signals, int channels, size_t stride, int hops) {
    struct channel_spectra spectra = {
        .channels = channels, .bins = stft->bins, .frames = hops, .stride = SHORT_STRIDE};
    spectra.value =
        tape_zeros(tape, (size_t)max_int(stft->bins, STFT_BINS) * 2 * channels * SHORT_STRIDE);
    struct tape_mark mark = tape->top;
    float *scratch = TAPE_NEW(tape, float, stft_scratch_size(stft));
    for (int i = 0; i < channels; i++) {
        stft_forward_within(stft, signals + i * stride, hops, scratch, channel_view(&spectra, i));
    }
    tape->top = mark;
    return spectra;
}

/* An offset is no sound, but it would set the level. */
static void copy_centred(const float *from, int count, float *to) {
    double sum = 0;
    for (int t = 0; t < count; t++) {
        sum += from[t];
    }
    for (int t = 0; t < count; t++) {
        to[t] = from[t] - (float)(sum / count);
    }
}

struct level {
    double power, blocks;
};

/* A bin of a signal of unit power has a half. Digital silence leaves the level as it is. */
static void follow_level(struct level *level, struct block *block) {
    const struct channel_spectra *cells = &block->cells;
    size_t size = bin_of(cells, STFT_BINS) - cells->value;
    double before = level->power;
    double power = 2 * (double)row_kernels()->dot(size, cells->value, cells->value) /
                   (STFT_BINS * cells->channels * BLOCK_HOPS);
    if (power > 1e-30) {
        level->blocks = fmin(level->blocks + 1, LEVEL_BLOCKS);
        level->power += (fmin(power, 1e30) - level->power) / level->blocks;
    }
    block->power_gain = level->power > 0 ? (float)(1 / level->power) : 1;
    block->change = before > 0 ? (float)(before / level->power) : 1;
    scale_signal(cells->value, size, sqrtf(block->power_gain));
    scale_signal(block->votes.value, size, sqrtf(block->power_gain));
}

struct block *transform_blocks(struct tape *tape, const struct block_stfts *stfts,
                               const float *signals, int channels, size_t stride, int count) {
    int hop = stfts->cells.size / 2, length = (BLOCK_HOPS + 1) * hop;
    struct level *level = TAPE_STATE(tape, struct level, 1);
    struct block *blocks = TAPE_NEW(tape, struct block, count);
    float *own = TAPE_NEW(tape, float, channels *length);
    for (int b = 0; b < count; b++) {
        for (int i = 0; i < channels; i++) {
            copy_centred(signals + i * stride + (size_t)b * BLOCK_HOPS * hop, length,
                         own + i * length);
        }
        blocks[b].cells = transform_hops(tape, &stfts->cells, own, channels, length, BLOCK_HOPS);
        blocks[b].votes =
            transform_hops(tape, &stfts->votes, own + hop / 2, channels, length, 2 * BLOCK_HOPS);
        follow_level(level, &blocks[b]);
    }
    return blocks;
}
