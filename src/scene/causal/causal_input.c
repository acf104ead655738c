#include "scene/causal/causal_input.h"

#include "scene/spatial_kernels.h"

struct located_blocks locate_blocks(struct tape *tape, const struct scene_model *model,
                                    const struct manifold *manifold, const struct block *blocks,
                                    int count) {
    struct level_memory *memory = TAPE_STATE(tape, struct level_memory, VOTE_BINS);
    struct located_blocks located = {.votes = new_votes(tape, manifold, count)};
    for (int b = 0; b < count; b++) {
        rescale_levels(memory, VOTE_BINS, blocks[b].change);
        cast_block_votes(tape, manifold, &blocks[b].votes, memory, b, &located.votes);
    }
    located.map = run_locator(tape, &model->locator, &model->sphere, &located.votes, count);
    return located;
}

static struct track_summary summarise(const struct online_track *tracks, int slots, int slot) {
    const struct online_track *track = &tracks[slot];
    struct track_summary summary = {.now = track->point.confidence,
                                    .before = track->before,
                                    .after = track->point.confidence,
                                    .mean = track->mean,
                                    .peak = track->strength,
                                    .height = (float)track->point.direction.z};
    for (int i = 0; i < slots; i++) {
        summary.rank += tracks[i].strength > track->strength;
        summary.tracks += tracks[i].age > 0;
    }
    return summary;
}

static struct steered_input describe_block(struct tape *tape, const struct manifold *manifold,
                                           const struct block *block, struct level_memory *memory,
                                           int slots, const struct online_track *tracks) {
    int aim[MAX_SLOTS * BLOCK_STEPS] = {0};
    struct track_point points[MAX_SLOTS * BLOCK_STEPS];
    struct tensor *ages = new_constant(tape, slots * BLOCK_STEPS, 1);
    for (int i = 0; i < ages->rows; i++) {
        const struct online_track *track = &tracks[i / BLOCK_STEPS];
        points[i] = track->point;
        aim[i] = track->age > 0 ? nearest_direction(manifold->sphere, points[i].direction) : -1;
        ages->value[i] = (float)track->age;
    }
    rescale_levels(memory, SUBBANDS, block->change);
    struct steered_input input = describe_cells(tape, manifold, &block->cells, slots, aim, memory);
    input.ages = ages;
    describe_tracks(tape, points, BLOCK_STEPS, &input);
    for (int i = 0; i < ages->rows; i++) {
        put_context(manifold, &input, i / BLOCK_STEPS, i % BLOCK_STEPS, i % BLOCK_STEPS,
                    summarise(tracks, slots, i / BLOCK_STEPS));
    }
    return input;
}

struct steered_input describe_blocks(struct tape *tape, const struct manifold *manifold,
                                     const struct block *blocks, const struct tensor *map,
                                     int slots, struct online_track *tracks) {
    int count = map->rows / DIRECTIONS, steps = count * BLOCK_STEPS, rows = slots * steps;
    struct level_memory *memory = TAPE_STATE(tape, struct level_memory, SUBBANDS);
    struct steered_input input = {.objects = slots, .frames = steps, .steps = steps};
    input.features = new_constant(tape, rows * BANDS, CELL_FEATURES * TOKEN_CELLS);
    input.power = new_constant(tape, 1, BANDS * steps * TOKEN_CELLS);
    input.unit = new_constant(tape, count * STFT_BINS * 2 * manifold->receiver.count, SHORT_STRIDE);
    input.shares = new_constant(tape, count * STFT_BINS, SHORT_STRIDE);
    input.tracks = new_constant(tape, rows, 9);
    input.cues = new_constant(tape, rows, TRACK_CUES);
    input.ages = new_constant(tape, rows, 1);
    for (int b = 0; b < count; b++) {
        struct tape_mark mark = tape->top;
        follow_peaks(manifold, map->value + b * DIRECTIONS, slots, tracks);
        struct steered_input part =
            describe_block(tape, manifold, &blocks[b], memory, slots, tracks);
        put_block(part.features, slots * BANDS, b, input.features);
        put_block(part.power, BANDS, b, input.power);
        put_block(part.unit, 1, b, input.unit);
        put_block(part.shares, 1, b, input.shares);
        put_block(part.tracks, slots, b, input.tracks);
        put_block(part.cues, slots, b, input.cues);
        put_block(part.ages, slots, b, input.ages);
        tape->top = mark;
    }
    return input;
}
