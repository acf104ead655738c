#include "scene/steered/covariance_similarity.h"

#include "scene/steered/similarity_kernels.h"

static int memory_per_bin(int objects, int channels) {
    return objects * 2 * (channels * channels + 1);
}

static void compare_cells(struct tape *tape, const struct steered_input *input,
                          const struct tensor *masks, float *memory, struct tensor *features) {
    int objects = input->objects, stride = input->shares->columns;
    float *weights = tape_zeros(tape, objects * stride);
    bool *remembers = TAPE_NEW(tape, bool, objects);
    for (int object = 0; memory && object < objects; object++) {
        remembers[object] = input->ages->value[object * input->steps] > 1;
    }
    struct bin_comparison k = {.channels = input->unit->rows / (2 * STFT_BINS),
                               .objects = objects,
                               .stride = stride,
                               .weights = weights,
                               .remembers = remembers,
                               .similarity = TAPE_NEW(tape, float, 2 * objects * stride)};
    k.scratch = tape_zeros(tape, comparison_scratch_size(&k));
    for (int subband = 0; subband < SUBBANDS; subband++) {
        for (int object = 0; object < objects; object++) {
            get_subband(row_as_layer(masks, object), subband, weights + object * stride);
        }
        row_kernels()->times(objects * stride, weights, weights, weights, false);
        memset(k.similarity, 0, sizeof(float) * 2 * objects * stride);
        for (int bin = first_bin(subband); bin < first_bin(subband + 1); bin++) {
            k.unit = tensor_row(input->unit, bin * 2 * k.channels);
            k.share = tensor_row(input->shares, bin);
            k.memory = memory ? memory + bin * memory_per_bin(objects, k.channels) : NULL;
            similarity_kernels()->compare(&k);
        }
        for (int row = 0; row < 2 * objects; row++) {
            put_subband(layer_of(features, input->steps, row % objects, row / objects), subband,
                        k.similarity + row * stride);
        }
    }
}

static struct tensor rows_of_block(const struct tensor *whole, int blocks, int block) {
    int rows = whole->rows / blocks;
    return (struct tensor){
        .rows = rows, .columns = whole->columns, .value = tensor_row(whole, (size_t)block * rows)};
}

void put_covariance_similarity(struct tape *tape, const struct steered_input *input,
                               const struct tensor *masks, struct tensor *features) {
    if (!input->ages) {
        compare_cells(tape, input, masks, NULL, features);
        return;
    }
    int blocks = input->steps / BLOCK_STEPS, lines = input->objects * BANDS;
    float *memory =
        TAPE_STATE(tape, float, STFT_BINS *memory_per_bin(input->objects, MAX_STEERED_CHANNELS));
    for (int block = 0; block < blocks; block++) {
        struct tape_mark mark = tape->top;
        struct tensor unit = rows_of_block(input->unit, blocks, block),
                      shares = rows_of_block(input->shares, blocks, block);
        struct tensor ages = {.rows = 1, .columns = input->ages->rows, .value = input->ages->value};
        struct steered_input part = {
            .objects = input->objects,
            .steps = BLOCK_STEPS,
            .unit = &unit,
            .shares = &shares,
            .ages = get_block(tape, &ages, input->objects, input->steps, block)};
        struct tensor *found = new_constant(tape, lines * BLOCK_STEPS, features->columns);
        compare_cells(tape, &part, get_block(tape, masks, lines, input->steps, block), memory,
                      found);
        put_block(found, lines, block, features);
        tape->top = mark;
    }
}
